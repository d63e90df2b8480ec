"""Answers that stand in for a page. Only `signs` and `verdict` import the HTML parser."""

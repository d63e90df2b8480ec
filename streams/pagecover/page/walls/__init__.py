"""Answers that stand in for a page. Only `verdict` imports the HTML parser."""

"""Tells HTML by its first bytes. Imports no parser."""

import re

# An optional byte order mark, XML declaration and white space, then a tag that is not XML's own.
_LIKE_HTML = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(<\?xml[^>]*>\s*)?"
    rb"<(!--|!doctype\s+html|(html|head|body|title|meta|link|base|script|style|div|span|p|a|b|br"
    rb"|h[1-6]|img|picture|figure|table|font|iframe|main|article|section|header|nav)[\s/>])",
    re.IGNORECASE,
)


def looks_like_html(body: bytes) -> bool:
    return bool(_LIKE_HTML.match(body[:4096].replace(b"\0", b"")))  # so that UTF-16 matches too

"""Tells HTML, pictures and PDFs by their first bytes. Imports no parser."""

import re

# An optional byte order mark, XML declaration and white space, then a tag that is not XML's own.
_LIKE_HTML = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(<\?xml[^>]*>\s*)?"
    rb"<(!--|!doctype\s+html|(html|head|body|title|meta|link|base|script|style|div|span|p|a|b|br"
    rb"|h[1-6]|img|picture|figure|table|font|iframe|main|article|section|header|nav)[\s/>])",
    re.IGNORECASE,
)
_BITMAP = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(avi|mif1|msf1)"
    rb"|BM....\0\0\0\0|\0\0\x01\0[^\0]\0",
    re.DOTALL,
)
# Before the root element may come declarations, comments, and a document type with entities.
_SVG = re.compile(
    rb"(\xef\xbb\xbf)?(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE\s+svg[^>[]*(\[.*?\]\s*)?>)*+"
    rb"<(\w+:)?svg[\s>/]",
    re.DOTALL,
)
_FILE_TYPE = re.compile(r"image/|application/(x-)?pdf\b", re.IGNORECASE)
_SVG_PROLOG_BYTES = 16 * 2**10
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s{0,1000}%PDF-")


def is_file_type(content_type: str) -> bool:
    """A picture or a PDF, which can be downloaded if its event lacks the body."""
    return bool(_FILE_TYPE.match(content_type))


def looks_like_html(body: bytes) -> bool:
    return bool(_LIKE_HTML.match(body[:4096].replace(b"\0", b"")))  # so that UTF-16 matches too


def looks_like_bitmap(body: bytes) -> bool:
    return bool(_BITMAP.match(body))


def looks_like_svg(body: bytes) -> bool:
    return bool(_SVG.match(body, 0, _SVG_PROLOG_BYTES))


def looks_like_pdf(body: bytes) -> bool:
    return bool(_PDF.match(body))

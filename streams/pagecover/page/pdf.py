"""What a PDF says of itself. It runs only in the sandbox."""

import re

import pypdfium2

from pagecover.page.model import TextFields
from pagecover.page.text import clean

# What programs write when the author has given nothing: a stock word, or the file's name.
_NO_TITLE = re.compile(
    r"(untitled|unknown|no title|title|document|presentation|powerpoint presentation|slide)[ -]?\d*"
    r"|\(anonymous\)|microsoft (word|powerpoint|excel) - .*"
    r"|.*\.(pdf|docx?|pptx?|xlsx?|od[tps]|rtf|txt|tex|dvi|e?ps|indd|qx[dp]|cdr|psd|jpe?g|tiff?)",
    re.IGNORECASE,
)
_NO_NAME = re.compile(
    r"\(?(anonymous|unknown|unspecified|admin(istrator)?|owner)\)?"
    r"|(windows |microsoft office )?user",
    re.IGNORECASE,
)


def read_pdf(data: bytes) -> TextFields | None:
    """None: it is damaged, or needs a password."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError:
        return None
    with document:
        return TextFields(
            title=_stated(document, "Title", _NO_TITLE),
            description=_stated(document, "Subject", _NO_NAME),
            author=_stated(document, "Author", _NO_NAME),
        )


def _stated(document: pypdfium2.PdfDocument, key: str, stock: re.Pattern[str]) -> str | None:
    try:
        text = clean(document.get_metadata_value(key))
    except UnicodeDecodeError:
        return None
    return None if not text or stock.fullmatch(text) else text

"""Links that lead to a picture or a PDF. Such a file is its own only candidate."""

from collections.abc import Sequence
from typing import Literal

from pagecover import urls
from pagecover.failure import Failure
from pagecover.images.loader import ImageRequest
from pagecover.images.sources import Download
from pagecover.page.model import Candidate, Variant
from pagecover.page.sniffing import (
    is_file_type,
    looks_like_bitmap,
    looks_like_html,
    looks_like_pdf,
    looks_like_svg,
)
from pagecover.pipeline.content import HTML_TYPES, Content
from pagecover.record import Validators

Kind = Literal["file", "pdf"]  # as the document's `image.source` gives it
KINDS = ("file", "pdf")
# With no earlier picture to keep, no retry is owed: that would overrule the URL's recrawl rules.
MISLABELLED = Failure("not-a-picture", "a web page, not the file that its type says")


def kind_of(media_type: str, body: bytes = b"") -> Kind | None:
    """The bytes come first, since servers send files under all sorts of types."""
    if looks_like_pdf(body):
        return "pdf"
    # A web page may start with an inline drawing.
    if looks_like_bitmap(body) or (media_type not in HTML_TYPES and looks_like_svg(body)):
        return "file"
    if not is_file_type(media_type):
        return None
    return "file" if media_type.startswith("image/") else "pdf"


def is_mislabelled(body: bytes) -> bool:
    return looks_like_html(body) and not kind_of("", body)


def candidate(url: str, kind: Kind) -> Candidate:
    """Under the URL that was asked for, since where it redirects to is often signed."""
    address = urls.without_credentials(urls.identity(url))
    return Candidate([Variant(address)], kind, 1.0, lead=True)


def is_own(candidates: Sequence[Candidate]) -> bool:
    return bool(candidates) and candidates[0].source in KINDS


def request_for(
    request: ImageRequest, candidates: Sequence[Candidate], content: Content | None = None
) -> ImageRequest:
    """With the file's bytes, if they are at hand. Any other page's request stays as it is."""
    if not is_own(candidates):
        return request
    body = None
    if content and content.body:
        event = content.event
        body = Download(content.body, Validators.of(event.headers), event.redirected_to)
    return request._replace(is_file=True, body=body)

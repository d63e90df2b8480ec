"""Fetches a page, for callers that have only its URL."""

from pagecover import times, urls
from pagecover.events.page import MAX_URL_CHARS, USED_HEADERS, PageEvent
from pagecover.events.spellings import header_values
from pagecover.fetch.body import TooLarge
from pagecover.fetch.client import Conditions, Fetcher, Permit, Response
from pagecover.fetch.errors import FetchError
from pagecover.page.sniffing import is_file_type
from pagecover.page.walls.refresh import of_refresh
from pagecover.record import Validators

MAX_REFRESHES = 5
_HTML = ("text/html", "application/xhtml+xml", "")
_ACCEPT = {"Accept": "text/html,application/xhtml+xml;q=0.9,*/*;q=0.5"}


def conditions_for(url: str, final_url: str | None, validators: Validators) -> Conditions:
    """A page's validators are those of the file at which its last fetch ended."""
    return Conditions(urls.identity(final_url or url), validators.conditions())


async def fetch_page(
    fetcher: Fetcher,
    url: str,
    max_bytes: int,
    conditions: Conditions | None = None,
    permit: Permit | None = None,
) -> PageEvent:
    """The event that a crawler would publish, whatever the status. Raises `FetchError`.

    An immediate meta refresh is followed as a redirect is. A picture or a PDF over `max_bytes`
    comes without its body.
    """
    fetched_at = times.from_ms(times.now_ms())
    address = url
    seen: set[str] = set()
    for _ in range(MAX_REFRESHES + 1):
        try:
            async with fetcher.get(
                address, max_bytes=max_bytes, headers=_ACCEPT, conditions=conditions, permit=permit
            ) as response:
                pass
        except TooLarge as error:
            if not is_file_type(error.headers.get("Content-Type", "")):
                raise
            response = Response(error.url, error.status, error.headers, b"")
        if len(response.url) > MAX_URL_CHARS:
            raise FetchError("bad-url", f"it leads to a URL of over {MAX_URL_CHARS} characters")
        page = PageEvent(
            url=url,
            fetched_at=fetched_at,
            status=response.status,
            final_url=response.url,
            headers=_used_headers(response),
            body_base64=response.body or None,
        )
        if not (target := _moved_to(page, response)):
            return page
        seen |= {address, response.url}
        if target in seen:
            raise FetchError("redirects", "its meta refreshes form a loop")
        address = target
    raise FetchError("redirects", f"over {MAX_REFRESHES} meta refreshes")


def _moved_to(page: PageEvent, response: Response) -> str | None:
    """The target of an immediate meta refresh. One that leads to a wall is not followed."""
    if page.media_type not in _HTML:
        return None
    found = of_refresh(response.body, page.declared_type or "text/html", response.url, page.url)
    return found.target if found else None


def _used_headers(response: Response) -> dict[str, str]:
    return header_values(
        (name, _utf8(value))
        for name, value in response.headers.items()
        if value and name.lower() in USED_HEADERS
    )


def _utf8(header: str) -> str:
    return header.encode(errors="replace").decode()  # aiohttp keeps stray bytes as surrogates

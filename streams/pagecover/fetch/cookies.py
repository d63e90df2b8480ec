"""The cookies of one chain of redirects. Some hosts redirect until theirs comes back."""

import aiohttp
from yarl import URL

_LONGEST = 4096  # as in browsers


class Cookies:
    def __init__(self) -> None:
        self._jar: aiohttp.CookieJar | None = None  # most downloads need none

    def keep(self, url: URL, response: aiohttp.ClientResponse) -> None:
        lines = response.headers.getall("Set-Cookie", ())
        if sendable := [x for x in lines if len(x) <= _LONGEST and x.isascii() and x.isprintable()]:
            if self._jar is None:
                # "Unsafe" lets a host that is an IP address have cookies.
                self._jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
            self._jar.update_cookies_from_headers(sendable, url)

    def added_to(self, headers: dict[str, str], url: URL) -> dict[str, str]:
        """A `Cookie` that is among the headers stays, and comes first."""
        if not (self._jar and (found := self._jar.filter_cookies(url))):
            return headers
        name = next((name for name in headers if name.lower() == "cookie"), "Cookie")
        pairs = [headers.get(name), *(f"{each.key}={each.coded_value}" for each in found.values())]
        return headers | {name: "; ".join(filter(None, pairs))}

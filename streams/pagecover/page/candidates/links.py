"""Where a link around a picture leads. A picture that leads elsewhere stands for that place."""

import re

from pagecover.page.candidates.addresses import names_a_picture
from pagecover.urls import absolute

_NUMBER = re.compile(r"(?!20[0-3]\d[01]\d)\d{6,}")  # but not a date
_VIEWER = re.compile(r"(?:^|/)(?:photo|foto|image|picture|bild)s?/")
_HOME = re.compile(r"(?:[a-z]{2}(?:[-_][a-z]{2})?|home|index\.\w+)?")


class Links:
    def __init__(self, url: str, base: str, canonical: str | None) -> None:
        self.base = base
        self.host, self.path, _ = here = _parts(url)
        self._here = {here[1:], (self.path, ""), _parts(canonical or url)[1:]}
        numbers = _NUMBER.findall(self.path.rpartition("/")[2])
        self._number = numbers[-1] if numbers else None
        self.is_home = bool(_HOME.fullmatch(self.path)) and not here[2]

    def is_here(self, href: str) -> bool:
        """A bare fragment does not count: it opens something on the page."""
        if not self.path or self.path not in href or not (url := absolute(href, self.base)):
            return False
        return _parts(url)[1:] in self._here and "#" not in href

    def kind(self, href: str, picture_name: str) -> str:
        """Empty for this page or a larger picture; else "home", "viewer", "page" or "site"."""
        if href.startswith("#") or names_a_picture(href) or "attachment" in href:
            return ""
        is_serial = len(picture_name) > 7 and sum(map(str.isdigit, picture_name[:40])) > 5
        if is_serial and f"/{picture_name}" in href.lower().replace("%2f", "/"):
            return ""
        url = href if href.startswith("https://") else absolute(href, self.base)
        if url is None:
            return ""
        host, path, query = _parts(url)
        if not (host.endswith(self.host) or self.host.endswith(host)):
            return "site"
        if not query and _HOME.fullmatch(path):
            return "home"
        if (path, query) in self._here:
            return ""
        # A viewer for this page's pictures lies under it, or repeats its number.
        under = len(self.path) > 30 and path.startswith(self.path + "/")
        numbered = self._number and self._number in href
        return "" if under or numbered else "viewer" if _VIEWER.search(path) else "page"


def _parts(url: str) -> tuple[str, str, str]:
    address, _, query = url.partition("#")[0].partition("?")
    host, _, path = address.partition("//")[2].partition("/")
    return host.removeprefix("www."), path.rstrip("/"), query

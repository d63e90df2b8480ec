"""The addresses among a page's fields: its canonical URL, its icon and its video."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborNode

from pagecover import urls
from pagecover.page import vocabulary as v
from pagecover.page.candidates.links import Links
from pagecover.page.fields.stated import PLACEHOLDER, first, may_be_unfilled
from pagecover.page.jsonld import kind_of
from pagecover.page.layout import Layout
from pagecover.page.metadata import Attributes, Metadata

MAX_URL = 4096
_UNFILLED = re.compile(r"(?<![-_])(undefined|(?<![^/=])(?:null|None|NaN))(?:$|[/?&])")
# An origin that is pasted before an absolute URL, or a host that lacks its scheme.
_DOUBLED = re.compile(r"https?://(?:https?:?/|[^?]*?(?:https?:/|/www\.))")
_LOCAL = re.compile(r"localhost|[\d.]+|[^.]+|.*\.(?:local|localhost|internal)")
_NAMES_A_PAGE = re.compile(r"[?&](?:p|t|page|title|article|\w*id)=(?<!clid=)", re.IGNORECASE)
# Each relation, with the size of an icon that states none.
_ICONS = {"icon": 32, "apple-touch-icon": 180, "apple-touch-icon-precomposed": 180}
_SCALABLE = 170  # an SVG is sharp at any size, but not every consumer can show one
_SIZE = re.compile(r"(?<!\d)(\d{2,4})x\1(?!\d)", re.IGNORECASE)
_VIDEO_METAS = ("og:video:secure_url", "og:video:url", "og:video")
_PLAYER = re.compile(
    r"https?://(?:[\w-]+\.)*(?:youtube(?:-nocookie)?\.com/embed/.|player\.vimeo\.com/video/"
    r"|dailymotion\.com/(?:embed|player)|wistia\.(?:net|com)/embed|players\.brightcove\.net/"
    r"|jwplayer\.com/players/|videopress\.com/(?:embed|v)/|loom\.com/embed|player\.twitch\.tv/"
    r"|rumble\.com/embed|player\.bilibili\.com/|rutube\.ru/play/|embed\.ted\.com/"
    r"|facebook\.com/plugins/video|[^/]+/videos/embed/)"
)
_FACADES = {
    "lite-youtube": "https://www.youtube.com/embed/",
    "lite-vimeo": "https://player.vimeo.com/video/",
}
_EMBEDS = "video, iframe, [videoid]"
_SOURCES = ("src", "data-src", "data-lazy-src")
_NOT_THE_VIDEO = v.ADVERT | v.FOOTER | v.PROMOTION | v.DECORATION


def canonical_url(page: Metadata) -> str | None:
    def read(href: object) -> str | None:
        url = _address(href, page)
        return url if url and not _is_misdirected(url, page.url) else None

    return first(read, [*page.hrefs("canonical")[:5], page.meta.get("og:url")])


def icon_url(page: Metadata) -> str | None:
    icons = [
        (_icon_size(link, usual), link.get("href"))
        for relation, usual in _ICONS.items()
        for link in page.links.get(relation, [])[:30]
    ]
    icons.sort(key=lambda icon: -icon[0])
    return first(lambda href: _file(href, page), (href for _, href in icons))


def video_url(page: Metadata, layout: Layout) -> str | None:
    return first(lambda href: _file(href, page), _videos(page, layout))


def _address(href: object, page: Metadata) -> str | None:
    if not isinstance(href, str) or not href.strip() or len(href) > MAX_URL:
        return None
    url = urls.absolute(href, page.base)
    if not url or len(url) > MAX_URL:
        return None
    if url != page.url and _is_unfilled(href, page.url):
        return None
    return urls.without_credentials(url)


def _is_unfilled(href: str, page_url: str) -> bool:
    """A page about `undefined` has the word in its own address too."""
    if not may_be_unfilled(href):
        return False
    found = _UNFILLED.search(href)
    return bool(PLACEHOLDER.search(unquote(href)) or (found and found[1] not in page_url))


def _file(href: object, page: Metadata) -> str | None:
    url = _address(href, page)
    return urls.without_cache_buster(url) if url and url != page.url else None


def _is_misdirected(url: str, page_url: str) -> bool:
    """Whether a template has put it together wrongly, or gives it to all of the site's pages."""
    if url == page_url:
        return False
    host, own = urls.host(url), urls.host(page_url)
    is_glued = host.startswith(own) and not host.startswith(f"{own}.")  # to its path
    if host != own and (_LOCAL.fullmatch(host) or is_glued):
        return not _LOCAL.fullmatch(own) or is_glued
    if (_DOUBLED.match(url) or f"/{own}/" in url[8:]) and not _DOUBLED.match(page_url):
        return f"/{own}/" not in page_url[8:]
    if not _is_home(url):
        return False
    return not _is_home(page_url.partition("?")[0]) or bool(_NAMES_A_PAGE.search(page_url))


def _is_home(url: str) -> bool:
    return Links(url, url, None).is_home


def _icon_size(link: Attributes, usual: int) -> int:
    href = (link.get("href") or "")[-200:]
    if "svg" in (link.get("type") or "") or href.partition("?")[0].endswith(".svg"):
        size = _SCALABLE
    else:
        sizes = _SIZE.findall((link.get("sizes") or "")[:200] or href.rpartition("/")[2])
        size = max(map(int, sizes), default=usual)
    return 1 if "dark" in (link.get("media") or "") else size


def _videos(page: Metadata, layout: Layout) -> Iterator[object]:
    declared = filter(None, map(page.meta.get, _VIDEO_METAS))
    yield from (url for url in declared if ".swf" not in url)
    graph = page.graph
    subjects = [each for each in graph.subjects if kind_of(each) == "videoobject"]
    for video in [*graph.parts("video"), *subjects]:
        yield from graph.values(video, "embedUrl") + graph.values(video, "contentUrl")
    is_audio = "og:audio" in page.meta or page.meta.get("og:type", "").startswith("music")
    if not is_audio:
        yield page.meta.get("twitter:player")
    for node in layout.own(page.items.get("embedurl", [])):
        yield node.attrs.get("content") or node.attrs.get("href")
    for node in layout.in_story(_EMBEDS):
        if not layout.context(node).roles & _NOT_THE_VIDEO:
            yield from _embedded(node, page)


def _embedded(node: LexborNode, page: Metadata) -> Iterator[str | None]:
    attributes = node.attributes
    if node.tag == "iframe":
        found = (_address(attributes.get(name), page) for name in _SOURCES)
        yield from (url for url in found if url and _PLAYER.match(url))
    elif node.tag == "video":
        # One that plays by itself and cannot be stopped is an ornament.
        if "controls" in attributes or not attributes.keys() & {"autoplay", "loop"}:
            for source in (node, *node.css("source")[:5]):
                yield from map(source.attrs.get, _SOURCES)
    elif player := _FACADES.get(node.tag or ""):
        yield player + quote(name) if (name := attributes.get("videoid")) else None

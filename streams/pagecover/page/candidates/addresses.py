"""What a picture's address tells: which picture it is, and at what size."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from pagecover.urls import absolute

MAX_ADDRESS = 4096
MAX_DATA_URI = 2_000_000
_UNREADABLE = (".svg", ".svgz", ".mp4", ".webm", ".mov", ".m3u8", ".mp3", ".pdf", ".js", ".css")
_TEMPLATE = re.compile(r"\{[{\w$%]|%7B\w+%7D|<%")
_WRAPPED = re.compile(r"[/=](?:https?:/+|(?<==)/(?=[^&]{0,300}\.(?:jpe?g|png|webp|avif|gif)))")
_EXTENSION = re.compile(r"\.(?:jpe?g|png|webp|avif|gif|jfif|bmp|tiff?)(?![a-z\d])")
_SIZE_NAME = (
    r"\d{2,4}x\d{0,4}|x\d{2,4}|[wh]\d{2,4}|\d{2,4}(?:w|px)|[1-3]x|x{0,2}(?:small|large)|medium"
    r"|thumb(?:nail)?s?|full|orig(?:inal)?|grande|master"
)
_SIZE_SUFFIX = re.compile(rf"(?:[-_.@~](?:{_SIZE_NAME}|scaled|e\d{{13}}|crop_center)){{1,4}}$")
# Folders that hold a size or an order to an image server, not a picture's identity.
_SIZE_FOLDER = re.compile(
    rf"(?:{_SIZE_NAME}|max|resize|[a-z]{{1,2}}_\w+)$|.*(?:[,:=]|\dx\d|_w\d{{3}})"
)
# Amazon's image server takes its orders between the name and the extension: "71kQ._AC_SX679_.jpg".
_INSTRUCTIONS = re.compile(r"\._[\w,]{1,80}$")
_ORDERED_SIDE = re.compile(r"\._(?:[a-z\d,]{1,30}_){0,4}?[su][xylsr](\d{2,4})[_,]")
# The longer side, as Blogger's "/s320/" and eBay's "/s-l64.jpg" give it.
_BOUNDED_SIDE = re.compile(r"/s(?:-l(\d{2,4})\.|(\d{2,4})(?:-[a-z]{1,2})?/[^/]*+$)")
_DRUPAL_STYLE = re.compile(r"/styles/[^/]+/public")
_ASSET_ID = re.compile(r"(?=[a-z]{0,15}\d[a-z]{1,15}\d)[a-z\d]{16}|[\da-f]{8}-[\da-f]{4}-")
_WIDTH_AND_QUALITY = re.compile(r"-\d{2,3}0-[5-9][05]$")
_NAMES_A_FILE = re.compile(r"(?:^|[&_])(?:id|slug|file|src|path|title|text)=")
_SIZE_PARAMETER = re.compile(
    r"(?:^|&)(?:[whqv]|width|height|wid|hei|size|resize|fit|crop|quality|qlt|dpr|auto|fm|fmt"
    r"|format|optimize|cb)=[^&]*|\$[\w-]+\$"
)
_HAS_PAIR = re.compile(r"x\d\d")  # much quicker to look for
_PAIR = re.compile(r"(?<![\da-z])(\d{2,4})x(\d{2,4})(?!\d)")
_SIDE = re.compile(
    r"[?&,/_;=-](?:(?:w|width|wid|imwidth|maxwidth|mw|sw)[=_:-](\d{2,4})"
    r"|(?:h|height|hei|sh)[=_:-](\d{2,4})"
    r"|(?:resize|fit)[=:](?:fi[lt]+:)?(\d{2,4})(?:(?:,|%2c|:)(\d{2,4}))?"
    r"|(\d{2,4})(?:px(?=-)|x(?=[.@])|w$))(?![\da-z])"
)


class Identity(NamedTuple):
    key: str  # the same for every size and format of one picture
    name: str  # the file's name, without size or extension
    folder: str


def usable(address: str) -> bool:
    """Whether a download could give a bitmap."""
    if is_inline(address):
        kind = address[5:15].lower()
        is_bitmap = kind.startswith("image/") and "svg" not in kind
        return is_bitmap and len(address) <= MAX_DATA_URI and address.isascii()
    return (
        0 < len(address) <= MAX_ADDRESS
        and not address.startswith(("#", "about:", "blob:", "javascript:"))
        and not address.partition("?")[0].partition("#")[0].lower().endswith(_UNREADABLE)
        and not (("{" in address or "%" in address) and _TEMPLATE.search(address))
    )


def is_svg(address: str) -> bool:
    """Whether it names an SVG file, which `usable` leaves out since most are icons."""
    path = address.partition("?")[0].partition("#")[0]
    return path[-4:].lower() == ".svg" and not is_inline(path) and usable(path[:-4])


def names_a_picture(address: str) -> bool:
    return bool(_EXTENSION.search(address.lower()))


def is_inline(address: str) -> bool:
    return address[:5].lower() == "data:"


def resolve(address: str, base: str, encoding: str = "utf-8") -> str | None:
    return "data:" + address[5:] if is_inline(address) else absolute(address, base, encoding)


def identify(address: str, base: str) -> Identity:
    """Hosts are left out, since one picture is often served by a site and by its CDN."""
    if not address.startswith(("http", "/")):
        if is_inline(address):
            return Identity(address, "", "")
        address = absolute(address, base) or address
    text = (unquote(address) if "%" in address else address).lower()
    if text.startswith(("http", "//")):
        text = text[text.find("/", 8) :]
    # An image proxy has the original's address inside its own.
    if ("http" in text or "=/" in text) and (wrapped := _WRAPPED.search(text)):
        text = text[wrapped.end() - 1 :]
        if "http" in wrapped[0]:
            text = text[text.find("/", 1) :]
    path, _, query = text.partition("?")
    if extension := _EXTENSION.search(path):
        path = path[: extension.start()]
        query = query if _NAMES_A_FILE.search(query) else ""
    *folders, name = _DRUPAL_STYLE.sub("", path).split("/")
    name = _SIZE_SUFFIX.sub("", _INSTRUCTIONS.sub("", name) if name[-1:] == "_" else name)
    folder = "/".join(folders)
    if _ASSET_ID.search(name) and not query:
        name = _WIDTH_AND_QUALITY.sub("", name)
        return Identity(name, name, folder)
    kept = [part for part in folders if part and not _SIZE_FOLDER.match(part)]
    query = query and _SIZE_PARAMETER.sub("", query).lstrip("&")
    return Identity("/".join([*kept[-4:], name, query]), name, folder)


def size_in(address: str) -> tuple[int | None, int | None]:
    """The width and height that an address asks for or is named after."""
    return (None, None) if len(address) > MAX_ADDRESS or is_inline(address) else _size_in(address)


@lru_cache(maxsize=64)  # a page names one address in several places
def _size_in(address: str) -> tuple[int | None, int | None]:
    text = address.lower()
    if "._" in text and (side := _ORDERED_SIDE.search(text)):
        return int(side[1]), None
    if side := _BOUNDED_SIDE.search(text):
        return int(side[1] or side[2]), None
    width = height = None
    for asked_width, asked_height, box_width, box_height, suffix in _SIDE.findall(text):
        if new := int(asked_width or box_width or suffix or 0):
            # A later step scales what an earlier one has cropped.
            width, height = new, height * new // width if width and height else height
        height = int(asked_height or box_height or 0) or height
    pairs = _PAIR.findall(text) if _HAS_PAIR.search(text) else None
    named = (int(pairs[-1][0]), int(pairs[-1][1])) if pairs else (0, 0)
    if min(named) < 16 or max(named) < 24:  # none, or a ratio such as 16x10
        return width, height
    if width:
        return width, height or width * named[1] // named[0]
    return (height * named[0] // named[1], height) if height else named

"""The still of an embedded YouTube video, whose address follows from the video's id."""

import re

from selectolax.lexbor import LexborNode

from pagecover.page.candidates.markup import Element, element_of

PLAYERS = "iframe, lite-youtube, amp-youtube, [data-youtube-id], [data-video-id][class*=youtube]"
_ID = r"(?!videoseries|live_stream)([\w-]{11})(?![\w-])"
_PLAYER = re.compile(
    rf"(?:https?:)?//(?:www\.|m\.)?youtube(?:-nocookie)?\.com/embed/{_ID}", re.ASCII
)
_BARE_ID = re.compile(rf"{_ID}$", re.ASCII)
_ID_ATTRIBUTES = ("videoid", "data-videoid", "data-video-id", "data-youtube-id")


def still(node: LexborNode, base: str) -> Element | None:
    if video := _video_id(node):
        # Every video has the small still, and only those in high definition have the large one.
        small, large = (f"https://i.ytimg.com/vi/{video}/{n}default.jpg" for n in ("hq", "maxres"))
        return element_of(node, "youtube", [small], base, [f"{small} 480w, {large} 1280w"])
    return None


def _video_id(node: LexborNode) -> str | None:
    """Lazy loaders and consent tools keep a player's address in attributes of their own."""
    attributes = node.attributes
    if node.tag == "iframe":
        found = (_PLAYER.match(value.strip()) for value in attributes.values() if value)
    else:
        found = (_BARE_ID.match(attributes.get(name) or "") for name in _ID_ATTRIBUTES)
    return next((match[1] for match in found if match), None)

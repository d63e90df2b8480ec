"""What a card can draw before its picture loads."""

import base64
from collections import Counter

from thumbhash import rgba_to_thumb_hash

from pagecover.images.pixels.raster import Raster

_LEVELS = 0b1110_0000  # eight to a band, so that shades of one colour count together


def placeholder(small: Raster) -> tuple[str, str]:
    """A ThumbHash and the dominant colour of a picture of a few dozen pixels, seen on white."""
    rgba = bytes(small.on_white().image().bandjoin(255).write_to_memory())
    code = bytes(rgba_to_thumb_hash(*small.size, rgba))
    return base64.b64encode(code).decode(), _dominant_color(rgba)


def _dominant_color(rgba: bytes) -> str:
    """The mean of the commonest group of similar colours."""
    pixels = list(zip(rgba[0::4], rgba[1::4], rgba[2::4], strict=True))
    groups = [(red & _LEVELS, green & _LEVELS, blue & _LEVELS) for red, green, blue in pixels]
    commonest, count = Counter(groups).most_common(1)[0]
    members = (pixel for pixel, group in zip(pixels, groups, strict=True) if group == commonest)
    return "#" + bytes(sum(band) // count for band in zip(*members, strict=True)).hex()

"""The order in which to try the sizes of one picture. Decoding pixels is our largest cost."""

import re
from collections.abc import Iterable

from pagecover.page.candidates.addresses import resolve
from pagecover.page.model import ReadOptions, Variant

# A height that the page does not state is guessed low, so that the first download is enough.
_WIDE, _USUAL = 2.0, 1.5
_ORIGINAL_AREA = 1.2e6  # a guess at a picture of no stated size
# From the first to try to the last.
_ENOUGH, _CROPPED, _UNKNOWN, _BELOW_THE_BOX, _BORDERLINE, _TOO_SMALL, _PREVIEW = range(7)
_SAME_SHAPE = 1.12
_FORMAT_COST = {"png": 1, "webp": 2, "avif": 3}  # to decode, against 0 for JPEG
_FORMAT = re.compile("|".join(_FORMAT_COST))
_BLURRED = re.compile(r"blur[=_:(]\d|lqip")


def in_order(variants: list[Variant], ratio: float | None, options: ReadOptions) -> list[Variant]:
    """`ratio` is the shape of the picture as the page presents it: other shapes are crops."""
    least_width, least_height = options.min_size

    def cost(variant: Variant) -> tuple[int, float, int]:
        url, width, height = variant
        url = url[:1000].lower()
        costly = max(map(_FORMAT_COST.__getitem__, _FORMAT.findall(url)), default=0)
        if _BLURRED.search(url):
            return _PREVIEW, 0, costly
        cropped = False
        if width and height:
            size = sure = (float(width), float(height))
            if ratio and ratio <= _WIDE:  # anything wider is itself a crop
                cropped = not 1 / _SAME_SHAPE < width / height / ratio < _SAME_SHAPE
        elif width:
            size = (width, width / (ratio or _USUAL))
            sure = (width, width / (max(ratio, _USUAL) if ratio else _WIDE))
        elif height:
            size = (height * (ratio or _USUAL), height)
            sure = (height * min(ratio or 1 / _USUAL, 1), height)
        else:  # most likely the original
            return (_UNKNOWN if options.boxes else _ENOUGH), -_ORIGINAL_AREA, costly
        area = size[0] * size[1]
        if sure[0] < least_width or sure[1] < least_height:
            may_do = size[0] >= least_width and size[1] >= least_height
            return (_BORDERLINE if may_do else _TOO_SMALL), -area, costly
        if not options.boxes:
            return (_CROPPED if cropped else _ENOUGH), -area, costly
        if not all(_fills(sure, box) for box in options.boxes):
            return _BELOW_THE_BOX, -area, costly
        return (_CROPPED if cropped else _ENOUGH), area, costly

    return sorted(variants, key=cost)


def _fills(size: tuple[float, float], box: tuple[int, int, bool]) -> bool:
    wide, tall = size[0] >= box[0], size[1] >= box[1]
    return (wide and tall) if box[2] else (wide or tall)


def distinct(variants: Iterable[Variant]) -> list[Variant]:
    """Each address once, with the fullest size that any mention of it gives."""
    found: dict[str, Variant] = {}
    for variant in variants:
        known = found.get(variant.url)
        if not known or (variant.width and not known.width):
            found[variant.url] = variant
    return list(found.values())


def resolved(variants: Iterable[Variant], base: str, encoding: str, most: int) -> list[Variant]:
    """The first few, with absolute addresses."""
    found: dict[str, Variant] = {}
    for address, width, height in variants:
        if url := resolve(address, base, encoding):
            found.setdefault(url, Variant(url, width, height))
            if len(found) == most:
                break
    return list(found.values())

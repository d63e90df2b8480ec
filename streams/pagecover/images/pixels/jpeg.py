"""Prepares a JPEG for the decoder's own shrinking, which is far quicker than a full decode."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pagecover.images.model import Dimensions

_BASELINE, _EXTENDED, _PROGRESSIVE, _SCAN, _END = 0xC0, 0xC1, 0xC2, 0xDA, 0xD9
_FRAMES = (_BASELINE, _EXTENDED, _PROGRESSIVE)
_NO_LENGTH = (0x00, 0x01, 0xFF, *range(0xD0, 0xD9))  # between segments, these are odd
# In coded data, 0xFF is followed by a stuffed zero or a restart marker. Anything else ends it.
_NEXT_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
# The orientation's tag, in either byte order, unless one short of value 1 follows.
_MAY_TURN = re.compile(b"\1\x12(?!\0\3\0\0\0\1\0\1)|\x12\1(?!\3\0\1\0\0\0\1\0)")
_FINE_FROM = 6  # in zigzag order, the coefficients before this hold a block's coarsest detail
_LONGEST_SIDE = 65_500  # that the decoder takes
_MOST_DRIFT = 0.2  # of a pixel of the result


def upright_size(jpeg: bytes) -> Dimensions | None:
    """None if its EXIF may turn it, or if it is not plainly sound up to its first scan."""
    size = None
    for marker, at, end in _segments(jpeg):
        if marker == _SCAN:
            return size if size and min(size) > 0 else None
        if jpeg.startswith(b"Exif", at + 4) and _MAY_TURN.search(jpeg, at, end):
            break
        if marker in _FRAMES:
            # The decoder must not find another size, nor a depth that it cannot read.
            if size or not jpeg.startswith(b"\x08", at + 4):
                break
            size = int.from_bytes(jpeg[at + 7 : at + 9]), int.from_bytes(jpeg[at + 5 : at + 7])
    return None


def shrunk(jpeg: bytes, stored: Dimensions, wanted: Dimensions) -> tuple[bytes, int]:
    """The file to decode, and the greatest factor by which the decoder may shrink it."""
    for factor in (8, 4, 2):
        # The decoder gives whole pixels, so it crops or extends a side that does not divide.
        even = [(side + factor // 2) // factor * factor for side in stored]
        if all(_fits(*sides, factor) for sides in zip(stored, even, wanted, strict=True)):
            jpeg = _extended(jpeg, (max(even[0], stored[0]), max(even[1], stored[1])))
            return coarse(jpeg) if factor == 8 else jpeg, factor
    return jpeg, 1


def coarse(jpeg: bytes) -> bytes:
    """Without the progressive scans that cannot show once a block is one pixel.

    They are most of the file, and cost the same at any scale. What is not a whole progressive
    JPEG is left as it is.
    """
    kept, progressive = [jpeg[:2]], False
    # Each segment ends where the next one starts.
    for (marker, at, header_end), (following, end, _) in pairwise(_segments(jpeg)):
        progressive = progressive or marker == _PROGRESSIVE
        if marker in (_BASELINE, _EXTENDED) or (marker == _SCAN and not progressive):
            break
        first_coefficient, refines = jpeg[header_end - 3], jpeg[header_end - 1] >> 4
        is_fine = first_coefficient >= _FINE_FROM or (first_coefficient and refines)
        if not (marker == _SCAN and is_fine):
            kept.append(jpeg[at:end])
        if following == _END:
            return b"".join([*kept, jpeg[end:]])
    return jpeg


def _fits(side: int, even: int, wanted: int, factor: int) -> bool:
    """It is large enough, and scaling it as if it were the whole side distorts nothing."""
    drift = abs(even - side) * wanted / side
    return factor * wanted <= even <= _LONGEST_SIDE and drift <= _MOST_DRIFT


def _extended(jpeg: bytes, size: Dimensions) -> bytes:
    """libvips drops a partial last row or column. Its blocks are whole, so state a larger size."""
    for marker, at, _ in _segments(jpeg):
        if marker in _FRAMES:
            stated = size[1].to_bytes(2) + size[0].to_bytes(2)
            same = jpeg[at + 5 : at + 9] == stated
            return jpeg if same else b"".join([jpeg[: at + 5], stated, jpeg[at + 9 :]])
    return jpeg


def _segments(jpeg: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's marker, its start and the end of its header, up to anything odd."""
    at = 2
    while at + 2 <= len(jpeg) and jpeg[at] == 0xFF and (marker := jpeg[at + 1]) not in _NO_LENGTH:
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        yield marker, at, end
        if marker == _SCAN:
            following = _NEXT_MARKER.search(jpeg, end)
            end = following.start() if following else len(jpeg)
        at = end

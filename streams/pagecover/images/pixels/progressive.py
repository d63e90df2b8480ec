"""Leaves out the scans of a progressive JPEG whose detail a much smaller copy cannot show.

Decoding a scan costs the same at any scale, and these scans are most of the file. At an eighth,
a block becomes one pixel. Any larger copy shows what they hold, above all at the edges of letters.
"""

import re

_PROGRESSIVE, _SCAN, _END = 0xC2, 0xDA, 0xD9
_OTHER_FRAMES = (0xC0, 0xC1)
# In coded data, 0xFF is followed by a stuffed zero or a restart marker. Anything else ends it.
_NEXT_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
_FINE_FROM = 6  # in zigzag order, the coefficients before this hold a block's coarsest detail


def coarse(jpeg: bytes) -> bytes:
    """For an eighth of the size or less. What is not a whole progressive JPEG is left as it is."""
    kept: list[bytes] = []
    progressive, start, at = False, 0, 2
    while at + 2 <= len(jpeg) and jpeg[at] == 0xFF and jpeg[at + 1] not in _OTHER_FRAMES:
        marker = jpeg[at + 1]
        if marker == _END:
            return b"".join([*kept, jpeg[start:]])
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        progressive = progressive or marker == _PROGRESSIVE
        if marker == _SCAN:
            if not (progressive and (following := _NEXT_MARKER.search(jpeg, end))):
                break
            first_coefficient, refines = jpeg[end - 3], jpeg[end - 1] >> 4
            end = following.start()
            if first_coefficient >= _FINE_FROM or (first_coefficient and refines):
                kept.append(jpeg[start:at])
                start = end
        at = end
    return jpeg

"""Pixels to a file's bytes, with no metadata."""

import io
import struct

from isal import isal_zlib

from pagecover.images.model import RenditionSpec
from pagecover.images.pixels.raster import Raster

_FULL_COLOUR_FROM = 90  # at a lower quality, a JPEG has its colour at half the resolution
_PNG_UP = b"\2"
_PNG_COLOUR_TYPES = {3: 2, 4: 6}  # by the number of bands


def encode(raster: Raster, box: RenditionSpec) -> bytes:
    match box.content_type.removeprefix("image/"):
        case "png":
            data = _png(raster)
        case "jpeg":
            # Optimised tables would double the time, to save a fiftieth of a card's bytes.
            subsampling = "4:4:4" if box.quality >= _FULL_COLOUR_FROM else "4:2:0"
            data = _by_pillow(raster, "JPEG", quality=box.quality, subsampling=subsampling)
        case "webp":
            data = raster.image().webpsave_buffer(Q=box.quality, effort=2, keep="none")
        case "avif":
            data = raster.image().heifsave_buffer(
                Q=box.quality, compression="av1", bitdepth=8, effort=1, keep="none"
            )
        case "gif":
            data = raster.image().gifsave_buffer(effort=2, keep="none")
        case "tiff":
            data = raster.on_white().image().tiffsave_buffer(compression="lzw", keep="none")
        case _:
            data = _by_pillow(raster, "BMP")
    return data


def _by_pillow(raster: Raster, kind: str, **options: object) -> bytes:
    from PIL import Image  # a process that only verifies pictures does without it

    file = io.BytesIO()
    Image.frombytes("RGB", raster.size, raster.on_white().data).save(file, kind, **options)
    return file.getvalue()


def _png(raster: Raster) -> bytes:
    """Several times as fast as libvips or Pillow, for as few bytes."""
    from PIL import Image, ImageChops

    # Each row is its filter's number, then how it differs from the row above: a quarter smaller.
    (width, height), stride = raster.size, raster.size[0] * raster.bands
    rows = Image.frombytes("L", (stride, height), raster.data)
    own, above = (rows.crop((-1, top, stride, top + height)) for top in (0, -1))
    lines = bytearray(ImageChops.subtract_modulo(own, above).tobytes())
    lines[:: stride + 1] = _PNG_UP * height
    header = struct.pack("!IIBBxxx", width, height, 8, _PNG_COLOUR_TYPES[raster.bands])
    chunks = b"IHDR" + header, b"IDAT" + isal_zlib.compress(lines, 2), b"IEND"
    framed = ((len(c) - 4).to_bytes(4) + c + isal_zlib.crc32(c).to_bytes(4) for c in chunks)
    return b"".join([b"\x89PNG\r\n\x1a\n", *framed])

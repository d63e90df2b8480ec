"""Pixels to a file's bytes, with no metadata."""

import io
from typing import cast

import pyvips

from pagecover.images.model import RenditionSpec


def encode(image: pyvips.Image, box: RenditionSpec) -> bytes:
    match box.content_type.removeprefix("image/"):
        case "png":
            # A filter saves a quarter of the bytes, and more effort next to none.
            data = image.pngsave_buffer(compression=2, filter="up", keep="none")
        case "jpeg":
            data = on_white(image).jpegsave_buffer(Q=box.quality, optimize_coding=True, keep="none")
        case "webp":
            data = image.webpsave_buffer(Q=box.quality, effort=2, keep="none")
        case "avif":
            data = image.heifsave_buffer(
                Q=box.quality, compression="av1", bitdepth=8, effort=1, keep="none"
            )
        case "gif":
            data = image.gifsave_buffer(effort=2, keep="none")
        case "tiff":
            data = on_white(image).tiffsave_buffer(compression="lzw", keep="none")
        case _:
            data = _bmp(on_white(image))
    return cast(bytes, data)


def on_white(image: pyvips.Image) -> pyvips.Image:
    return image.flatten(background=255) if image.hasalpha() else image


def _bmp(image: pyvips.Image) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    size = (image.width, image.height)
    Image.frombytes("RGB", size, bytes(image.write_to_memory())).save(file, "BMP")
    return file.getvalue()

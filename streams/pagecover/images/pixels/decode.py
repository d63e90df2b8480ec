"""Bytes to upright sRGB pixels, decoding no more of them than the result needs."""

import functools
import io
import re
import warnings
from typing import TYPE_CHECKING, Protocol

import pyvips

from pagecover.images.model import Dimensions
from pagecover.images.pixels.colour import to_srgb, with_profile
from pagecover.images.pixels.progressive import coarse

if TYPE_CHECKING:
    from PIL import Image

_LOADERS = ("Jpeg", "Png", "Webp", "Nsgif", "Heif", "Svg")
# libvips reads no BMP, ICO or animated AVIF, and of an animated PNG only the first frame.
_FOR_PILLOW = re.compile(rb"BM|\0\0\x01\0|....ftypavis", re.DOTALL)
_PNG_FRAMES = re.compile(rb"\0\0\0\x08acTL(....)", re.DOTALL)
_PNG_HEADER_BYTES = 16 * 2**10
_EXIF_ORIENTATION = 0x0112


class Source(Protocol):
    """A picture of which only the header has been read."""

    size: Dimensions  # upright
    frames: int
    is_drawing: bool  # it is sharp at any size

    def pixels(self, size: Dimensions, kernel: str, frame: int = 0) -> pyvips.Image:
        """One frame at `size`, upright, in 8-bit sRGB. Decoding may happen on first use."""


@functools.cache
def allow_loaders() -> None:
    pyvips.cache_set_max(0)  # no input comes twice
    pyvips.operation_block_set("VipsForeignLoad", True)
    for loader in _LOADERS:
        pyvips.operation_block_set(f"VipsForeignLoad{loader}", False)


class Bitmap:
    """Raises `pyvips.Error`, `OSError` or `ValueError`."""

    is_drawing = False

    def __init__(self, data: bytes, *, strict: bool = False) -> None:
        """`strict` reads all of it, and refuses what the decoder only warns of."""
        allow_loaders()
        self._data, self._strict = data, strict
        self._options = {"access": "sequential", "fail_on": "warning" if strict else "truncated"}
        self._orientation = self.frames = 1
        if _FOR_PILLOW.match(data):
            self._loader = "pillow"
            self.frames, stored = getattr(self._pillow, "n_frames", 1), self._pillow.size
            if self._pillow.format == "AVIF":
                self._orientation = self._pillow.getexif().get(_EXIF_ORIENTATION, 1)
        else:
            self._header = header = pyvips.Image.new_from_buffer(data, "", **self._options)
            self._loader, stored = header.get("vips-loader"), (header.width, header.height)
            if self._loader == "svgload_buffer":  # libvips takes whatever has "<svg" near its start
                raise ValueError("not a bitmap")
            if header.get_typeof("orientation"):
                self._orientation = header.get("orientation")
            self.frames = _frames(header, self._loader, data)
        self.size = self._turned(stored)

    def pixels(self, size: Dimensions, kernel: str, frame: int = 0) -> pyvips.Image:
        spare = min(self.size[0] / size[0], self.size[1] / size[1])
        image = resized(self._load(spare, frame), self._turned(size), kernel)
        if self._orientation != 1:
            image = image.copy_memory().copy()  # turning reads out of order
            image.set_type(pyvips.GValue.gint_type, "orientation", self._orientation)
            image = image.autorot()
        return to_srgb(image)

    def _turned(self, size: Dimensions) -> Dimensions:
        return (size[1], size[0]) if self._orientation > 4 else size

    def _load(self, spare: float, frame: int) -> pyvips.Image:
        data, options = self._data, self._options
        if self._loader == "pillow" or (frame and self._loader == "pngload_buffer"):
            self._pillow.seek(frame)
            rgba = self._pillow.convert("RGBA")
            image = pyvips.Image.new_from_memory(rgba.tobytes(), *rgba.size, 4, "uchar")
            return with_profile(image, self._pillow.info.get("icc_profile"))
        if self._loader == "jpegload_buffer" and spare >= 2 and not self._strict:
            shrink = 8 if spare >= 8 else 4 if spare >= 4 else 2
            data = coarse(data) if shrink == 8 else data
            return pyvips.Image.jpegload_buffer(data, shrink=shrink, **options)
        if self._loader == "webpload_buffer" and (spare > 1 or frame):
            return pyvips.Image.webpload_buffer(data, scale=1 / spare, page=frame, **options)
        if frame:
            return pyvips.Image.gifload_buffer(data, page=frame, **options)
        return self._header

    @functools.cached_property
    def _pillow(self) -> "Image.Image":
        from PIL import AvifImagePlugin, Image

        Image.MAX_IMAGE_PIXELS = None  # the caller has a limit of its own
        AvifImagePlugin.DEFAULT_MAX_THREADS = 1
        warnings.simplefilter("ignore")
        return Image.open(io.BytesIO(self._data), formats=["BMP", "ICO", "AVIF", "PNG"])


def _frames(header: pyvips.Image, loader: str, data: bytes) -> int:
    if loader == "pngload_buffer" and (found := _PNG_FRAMES.search(data, 0, _PNG_HEADER_BYTES)):
        return int.from_bytes(found[1])
    animated = loader in ("gifload_buffer", "webpload_buffer") and header.get_typeof("n-pages")
    return header.get("n-pages") if animated else 1


def resized(image: pyvips.Image, size: Dimensions, kernel: str) -> pyvips.Image:
    width, height = image.width, image.height
    if (width, height) == size:
        return image
    depth, clear = image.format, image.hasalpha()
    if clear:  # or the colour of clear pixels would bleed into their neighbours
        image = image.premultiply().cast(depth)
    image = image.resize(size[0] / width, vscale=size[1] / height, kernel=kernel)
    return image.unpremultiply().cast(depth) if clear else image

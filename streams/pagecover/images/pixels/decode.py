"""Bytes to upright sRGB pixels, decoding no more of them than the result needs."""

import functools
import io
import re
import warnings
from typing import TYPE_CHECKING, Protocol

import pyvips

from pagecover.images.model import Dimensions
from pagecover.images.pixels import jpeg
from pagecover.images.pixels.colour import to_srgb, with_profile
from pagecover.images.pixels.raster import Raster, resized

if TYPE_CHECKING:
    from PIL import Image

# Each group but the last names one of libvips's loaders. It never picks one itself, so no other
# sees a file. It reads no BMP, ICO or animated AVIF, and of an animated PNG only the first frame.
_LOADERS = re.compile(
    rb"(?P<jpeg>\xff\xd8)|(?P<png>\x89PNG)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)"
    rb"|(?P<heif>....ftyp(?:avif|mif1|msf1))|(?P<pillow>BM|\0\0\x01\0|....ftypavis)",
    re.DOTALL,
)
_PNG_FRAMES = re.compile(rb"\0\0\0\x08acTL(....)", re.DOTALL)
_PNG_HEADER_BYTES = 16 * 2**10
_EXIF_ORIENTATION = 0x0112

pyvips.cache_set_max(0)  # no input comes twice


class Source(Protocol):
    """A picture of which only the header has been read."""

    size: Dimensions  # upright
    frames: int
    is_drawing: bool  # it is sharp at any size

    def pixels(self, size: Dimensions, kernel: str, frame: int = 0) -> Raster:
        """One frame at `size`, upright."""


class Bitmap:
    """Raises `pyvips.Error`, `OSError` or `ValueError`."""

    is_drawing = False

    def __init__(self, data: bytes, *, strict: bool = False) -> None:
        """`strict` reads all of it, and refuses what the decoder only warns of."""
        if not (signature := _LOADERS.match(data)):
            raise ValueError("no known signature")
        self._data, self._strict, self._loader = data, strict, signature.lastgroup
        self._stored, self._orientation, self.frames = self._read_header()
        self.size = self._turned(self._stored)

    def pixels(self, size: Dimensions, kernel: str, frame: int = 0) -> Raster:
        size = self._turned(size)
        image = resized(self._frame(frame, size), size, kernel)
        if self._orientation != 1:
            image = image.copy_memory().copy()  # turning reads out of order
            image.set_type(pyvips.GValue.gint_type, "orientation", self._orientation)
            image = image.autorot()
        return Raster.of(to_srgb(image))

    def _turned(self, size: Dimensions) -> Dimensions:
        return (size[1], size[0]) if self._orientation > 4 else size

    def _read_header(self) -> tuple[Dimensions, int, int]:
        """The size as stored, the EXIF orientation and the number of frames."""
        if self._loader == "jpeg" and (size := jpeg.upright_size(self._data)):
            return size, 1, 1  # libvips would have to open it twice, to measure and to shrink
        if self._loader == "pillow":
            file = self._pillow
            exif = dict(file.getexif()) if file.format == "AVIF" else {}
            return file.size, exif.get(_EXIF_ORIENTATION, 1), getattr(file, "n_frames", 1)
        image, frames = self._whole, 1
        if self._loader in ("gif", "webp") and image.get_typeof("n-pages"):
            frames = image.get("n-pages")
        elif self._loader == "png" and (at := _PNG_FRAMES.search(self._data, 0, _PNG_HEADER_BYTES)):
            frames = int.from_bytes(at[1])
        orientation = image.get("orientation") if image.get_typeof("orientation") else 1
        return (image.width, image.height), orientation, frames

    def _frame(self, frame: int, size: Dimensions) -> pyvips.Image:
        """As it is stored, and shrunk towards `size` if its decoder can do that."""
        if self._loader == "pillow" or (frame and self._loader == "png"):
            self._pillow.seek(frame)
            rgba = self._pillow.convert("RGBA")
            image = pyvips.Image.new_from_memory(rgba.tobytes(), *rgba.size, 4, "uchar")
            return with_profile(image, self._pillow.info.get("icc_profile"))
        if self._loader == "jpeg" and not self._strict:
            data, factor = jpeg.shrunk(self._data, self._stored, size)
            return self._load(data, shrink=factor) if factor > 1 else self._whole
        scale = max(size[0] / self._stored[0], size[1] / self._stored[1])
        if self._loader == "webp" and scale < 1:
            return self._load(self._data, page=frame, scale=scale)
        return self._load(self._data, page=frame) if frame else self._whole

    def _load(self, data: bytes, **options: float) -> pyvips.Image:
        load = getattr(pyvips.Image, f"{self._loader}load_buffer")
        fail_on = "warning" if self._strict else "truncated"
        return load(data, access="sequential", fail_on=fail_on, **options)

    @functools.cached_property
    def _whole(self) -> pyvips.Image:
        return self._load(self._data)

    @functools.cached_property
    def _pillow(self) -> "Image.Image":
        from PIL import AvifImagePlugin, Image

        Image.MAX_IMAGE_PIXELS = None  # the caller has a limit of its own
        AvifImagePlugin.DEFAULT_MAX_THREADS = 1
        warnings.simplefilter("ignore")
        return Image.open(io.BytesIO(self._data), formats=["BMP", "ICO", "AVIF", "PNG"])

"""Verifies a picture by its pixels, and makes every scaled copy from one decode."""

import re

import pyvips

from pagecover.failure import Failure
from pagecover.images.model import Dimensions, Rendered, RenderSpec, RenditionSpec, Scaled
from pagecover.images.pixels.decode import Source, resized
from pagecover.images.pixels.encode import encode
from pagecover.images.pixels.geometry import cropped_size, scaled_size
from pagecover.images.pixels.placeholder import placeholder

_KERNELS = {"LOW": "nearest", "MEDIUM": "linear", "HIGH": "cubic", "MAX": "lanczos3"}
# Enough of a picture to tell that it is not blank.
_GLIMPSE = RenditionSpec((64, 64), "png", resampling="MEDIUM")
_PLACEHOLDER = RenditionSpec((32, 32), "png")
_BLANK_RANGE = 8  # of 255; JPEG noise on a flat colour stays under it
_BLANK_SAMPLES = (50, 50_000)
_WORST_BYTES, _WORST_BYTES_PER_PIXEL = 32 * 2**20, 32  # that any decoder asks for
_SIGNATURE = re.compile(
    rb"\xff\xd8|\x89PNG|GIF8|RIFF....WEBP|....ftyp(avi|mi|ms)|BM|\0\0\1\0", re.DOTALL
)
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_DECODER_ERRORS = (pyvips.Error, OSError, ValueError, SyntaxError, EOFError)


def screen(start: bytes, spec: RenderSpec) -> Failure | None:
    """Whether the start of a long file already rules it out."""
    size = measure(start, spec)
    if not isinstance(size, Failure):
        return None
    # A header can lie behind a long run of metadata, so only the signature proves a non-picture.
    return None if size.reason == "not-a-picture" and _SIGNATURE.match(start) else size


def measure(data: bytes, spec: RenderSpec) -> Dimensions | Failure:
    """The upright size, from the header alone."""
    source = _open(data, spec)
    return source if isinstance(source, Failure) else source.size


def render(data: bytes, spec: RenderSpec, *, strict: bool = False) -> Rendered | Failure:
    source = _open(data, spec, strict)
    if isinstance(source, Failure):
        return source
    try:
        master, pixels = _master(source, spec.boxes or (_GLIMPSE,))
        if spec.refuse_blank and _is_blank(pixels, master.bands):
            return Failure("blank", "one flat colour")
        copies = {box: _copy(master, source.size, box) for box in spec.boxes}
    except _DECODER_ERRORS:
        if data.startswith(_JPEG_START) and not data.endswith(_JPEG_END):
            # Some encoders leave out the end marker. If more is missing, the decoder warns.
            return render(data + _JPEG_END, spec, strict=True)
        # Decoders report a lack of memory as damage. This raises MemoryError if it may be that.
        bytes(_WORST_BYTES + _WORST_BYTES_PER_PIXEL * source.size[0] * source.size[1])
        return Failure("broken", "cut short or damaged", "refusal")  # as while it is uploaded
    if not spec.placeholder:
        return Rendered(*source.size, copies)
    small = resized(master, scaled_size(source.size, _PLACEHOLDER), "linear")
    return Rendered(*source.size, copies, *placeholder(small))


def _open(data: bytes, spec: RenderSpec, strict: bool = False) -> Source | Failure:
    try:
        source = Source(data, strict=strict)
    except _DECODER_ERRORS:
        return Failure("not-a-picture", "not a picture in a format that we read")
    (width, height), (min_width, min_height) = source.size, spec.min_size
    if width * height > spec.max_pixels:
        return Failure("too-large", f"{width}x{height} is over {spec.max_pixels} pixels")
    if width < max(1, min_width) or height < max(1, min_height):
        return Failure("too-small", f"{width}x{height} is under {min_width}x{min_height}")
    return source


def _master(source: Source, boxes: tuple[RenditionSpec, ...]) -> tuple[pyvips.Image, memoryview]:
    """The one decode, in memory, as large as the largest box needs."""
    sizes = [scaled_size(source.size, box) for box in boxes]
    width = min(source.size[0], max(width for width, _ in sizes))
    height = min(source.size[1], max(height for _, height in sizes))
    largest, box = max(zip(sizes, boxes, strict=True), key=lambda pair: pair[0])
    image = source.pixels((width, height), _kernel(box, largest))
    pixels = memoryview(image.write_to_memory())
    master = pyvips.Image.new_from_memory(pixels, width, height, image.bands, "uchar")
    return master.copy(interpretation="srgb"), pixels


def _copy(master: pyvips.Image, original: Dimensions, box: RenditionSpec) -> Scaled:
    size = scaled_size(original, box)
    image = resized(master, size, _kernel(box, size))
    if (cropped := cropped_size(size, box)) != size:
        image = image.smartcrop(*cropped, interesting="attention")
    return Scaled(encode(image, box), *cropped)


def _kernel(box: RenditionSpec, size: Dimensions) -> str:
    if box.resampling != "AUTO":
        return _KERNELS[box.resampling]
    return _KERNELS["HIGH" if max(size) <= 800 else "MEDIUM" if max(size) <= 1600 else "LOW"]


def _is_blank(pixels: memoryview, bands: int) -> bool:
    for samples in _BLANK_SAMPLES:  # a few are enough to clear nearly every picture
        step = bands * (1 + len(pixels) // (bands * samples))
        levels = [set(pixels[band::step]) for band in range(bands)]
        clear = bands == 4 and levels[3] == {0}
        if not clear and any(max(band) - min(band) >= _BLANK_RANGE for band in levels):
            return False
    return True

"""Verifies a picture by its pixels, and makes every scaled copy from one decode."""

import contextlib
from collections.abc import Sequence

import pyvips

from pagecover.failure import Failure
from pagecover.images.model import Dimensions, Rendered, RenderSpec, RenditionSpec, Scaled
from pagecover.images.pixels.decode import Bitmap, Source
from pagecover.images.pixels.drawings import Pdf, Svg
from pagecover.images.pixels.encode import encode
from pagecover.images.pixels.geometry import cropped_size, scaled_size
from pagecover.images.pixels.placeholder import placeholder
from pagecover.images.pixels.raster import Raster
from pagecover.page.sniffing import looks_like_bitmap, looks_like_pdf, looks_like_svg

_KERNELS = {"LOW": "nearest", "MEDIUM": "linear", "HIGH": "cubic", "MAX": "lanczos3"}
_AUTO = ((300, "MAX"), (800, "HIGH"), (1600, "MEDIUM"))  # by the longer side of the result
# Enough of a picture to tell that it is not blank.
_GLIMPSE = RenditionSpec((64, 64), "png", resampling="MEDIUM")
_PLACEHOLDER = RenditionSpec((32, 32), "png")
_BLANK_RANGE = 8  # of 255; JPEG noise on a flat colour stays under it
_BLANK_SAMPLES = (50, 50_000)
_WORST_BYTES, _WORST_BYTES_PER_PIXEL = 32 * 2**20, 32  # that any decoder asks for
_FAINT = 24  # a standard deviation, of 255. Few photographs have less
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_DECODER_ERRORS = (pyvips.Error, OSError, ValueError, SyntaxError, EOFError, RuntimeError)


def screen(start: bytes, spec: RenderSpec) -> Failure | None:
    """Whether the start of a long file already rules it out."""
    if (spec.svg and looks_like_svg(start)) or (spec.pdf and looks_like_pdf(start)):
        return None  # it can only be read whole
    size = measure(start, spec)
    if not isinstance(size, Failure):
        return None
    # A header can lie behind a long run of metadata, so only the signature proves a non-picture.
    return None if size.reason == "not-a-picture" and looks_like_bitmap(start) else size


def measure(data: bytes, spec: RenderSpec) -> Dimensions | Failure:
    """The upright size, from the header alone."""
    source = _open(data, spec)
    return source if isinstance(source, Failure) else source.size


def render(data: bytes, spec: RenderSpec, *, strict: bool = False) -> Rendered | Failure:
    source = _open(data, spec, strict)
    if isinstance(source, Failure):
        return source
    # A drawing loses nothing by being enlarged.
    boxes = [box._replace(enlarge=True) for box in spec.boxes] if source.is_drawing else spec.boxes
    try:
        master = _telling_frame(source, boxes or (_GLIMPSE,), spec.max_pixels)
        if spec.refuse_blank and _is_blank(master):
            return Failure("blank", "one flat colour")
        copies = {
            asked: _copy(master, source.size, box)
            for asked, box in zip(spec.boxes, boxes, strict=True)
        }
    except _DECODER_ERRORS:
        if data.startswith(_JPEG_START) and not data.endswith(_JPEG_END):
            # Some encoders leave out the end marker. If more is missing, the decoder warns.
            return render(data + _JPEG_END, spec, strict=True)
        # Decoders report a lack of memory as damage. This raises MemoryError if it may be that.
        bytes(_WORST_BYTES + _WORST_BYTES_PER_PIXEL * source.size[0] * source.size[1])
        return Failure("broken", "cut short or damaged", "refusal")  # as while it is uploaded
    if not spec.placeholder:
        return Rendered(*source.size, copies)
    small = master.resized(scaled_size(source.size, _PLACEHOLDER), "linear")
    return Rendered(*source.size, copies, *placeholder(small))


def _open(data: bytes, spec: RenderSpec, strict: bool = False) -> Source | Failure:
    source: Source
    is_pdf = spec.pdf and looks_like_pdf(data)
    try:
        if is_pdf:
            source = Pdf(data)
        elif spec.svg and looks_like_svg(data):
            source = Svg(data)
        else:
            source = Bitmap(data, strict=strict)
    except PermissionError:
        return Failure("not-a-picture", "the PDF is encrypted")
    except _DECODER_ERRORS:
        if is_pdf:
            return Failure("broken", "the PDF is cut short or damaged", "refusal")
        return Failure("not-a-picture", "not a picture in a format that we read")
    (width, height), (min_width, min_height) = source.size, spec.min_size
    if width * height > spec.max_pixels:
        return Failure("too-large", f"{width}x{height} is over {spec.max_pixels} pixels")
    if width < max(1, min_width) or height < max(1, min_height):
        return Failure("too-small", f"{width}x{height} is under {min_width}x{min_height}")
    return source


def _telling_frame(source: Source, boxes: Sequence[RenditionSpec], max_pixels: int) -> Raster:
    """The first frame, unless a later one has twice its contrast, as after a fade-in."""
    best = _master(source, boxes)
    # A frame is drawn over those before it, so they all count towards the limit.
    last = min(source.frames, max_pixels // (source.size[0] * source.size[1])) - 1
    if last < 1 or (first := _contrast(best)) >= _FAINT:
        return best
    to_beat = 2 * first
    with contextlib.suppress(*_DECODER_ERRORS):  # a browser too shows the frames before the damage
        for frame in sorted({last // 4, last // 2, last} - {0}):
            later = _master(source, boxes, frame)
            if (contrast := _contrast(later)) > to_beat:
                best, to_beat = later, contrast
    return best


def _contrast(raster: Raster) -> float:
    return float(max(band.deviate() for band in raster.on_white().image().bandsplit()))


def _master(source: Source, boxes: Sequence[RenditionSpec], frame: int = 0) -> Raster:
    """The one decode, in memory, as large as the largest box needs."""
    sizes = [scaled_size(source.size, box) for box in boxes]
    width, height = max(width for width, _ in sizes), max(height for _, height in sizes)
    if not source.is_drawing:
        width, height = min(width, source.size[0]), min(height, source.size[1])
    largest, box = max(zip(sizes, boxes, strict=True), key=lambda pair: pair[0])
    return source.pixels((width, height), _kernel(box, largest), frame)


def _copy(master: Raster, original: Dimensions, box: RenditionSpec) -> Scaled:
    size = scaled_size(original, box)
    raster = master.resized(size, _kernel(box, size))
    if (cropped := cropped_size(size, box)) != size:
        raster = Raster.of(raster.image().smartcrop(*cropped, interesting="attention"))
    return Scaled(encode(raster, box), *cropped)


def _kernel(box: RenditionSpec, size: Dimensions) -> str:
    if box.resampling != "AUTO":
        return _KERNELS[box.resampling]
    return _KERNELS[next((name for most, name in _AUTO if max(size) <= most), "LOW")]


def _is_blank(raster: Raster) -> bool:
    pixels, _, bands = raster
    for samples in _BLANK_SAMPLES:  # a few are enough to clear nearly every picture
        step = bands * (1 + len(pixels) // (bands * samples))
        levels = [set(pixels[band::step]) for band in range(bands)]
        clear = bands == 4 and levels[3] == {0}
        if not clear and any(max(band) - min(band) >= _BLANK_RANGE for band in levels):
            return False
    return True

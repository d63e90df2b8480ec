"""SVG and PDF, which have no pixels of their own and are drawn at the size that is needed."""

import math

import pyvips

from pagecover.images.model import Dimensions, RenditionSpec
from pagecover.images.pixels.geometry import scaled_size
from pagecover.images.pixels.raster import Raster, resized

# A drawing's units are arbitrary, so one that claims to be vast counts as this large.
_LARGEST = RenditionSpec((4096, 4096), "png")
_PIXELS_PER_POINT = 2  # 144 dpi


class Svg:
    """With no base address, librsvg loads nothing but data URIs. Raises `pyvips.Error`."""

    frames, is_drawing = 1, True

    def __init__(self, data: bytes) -> None:
        header = pyvips.Image.svgload_buffer(data)
        self._data, self._stated = data, (header.width, header.height)
        self.size = scaled_size(self._stated, _LARGEST)

    def pixels(self, size: Dimensions, kernel: str, frame: int = 0) -> Raster:
        scale = max(size[0] / self._stated[0], size[1] / self._stated[1])
        image = pyvips.Image.svgload_buffer(self._data, scale=scale)
        return Raster.of(resized(image, size, kernel))


class Pdf:
    """The first page. Raises `PermissionError` if it is encrypted, and else `ValueError`."""

    frames, is_drawing = 1, True

    def __init__(self, data: bytes) -> None:
        import pypdfium2  # slow to import, and seldom needed
        from pypdfium2 import raw

        try:
            self._document = pypdfium2.PdfDocument(data)
            self._page = self._document[0]
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise (PermissionError if locked else ValueError)(str(error)) from None
        width, height = (math.ceil(side * _PIXELS_PER_POINT) for side in self._page.get_size())
        self.size = scaled_size((max(1, width), max(1, height)), _LARGEST)

    def pixels(self, size: Dimensions, kernel: str, frame: int = 0) -> Raster:
        from pypdfium2 import PdfBitmap, raw

        bitmap = PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR, rev_byteorder=True)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        raw.FPDF_RenderPageBitmap(bitmap, self._page, 0, 0, *size, 0, flags)
        return Raster(memoryview(bytes(bitmap.buffer)), size, 3)

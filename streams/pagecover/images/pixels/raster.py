"""Decoded pixels. Each libvips operation costs some 0.3 ms before its first pixel, so they stay
plain bytes until one is needed."""

from typing import NamedTuple, Self

import pyvips

from pagecover.images.model import Dimensions


class Raster(NamedTuple):
    """8-bit sRGB, with or without alpha."""

    data: memoryview
    size: Dimensions
    bands: int

    @classmethod
    def of(cls, image: pyvips.Image) -> Self:
        return cls(memoryview(image.write_to_memory()), (image.width, image.height), image.bands)

    def image(self) -> pyvips.Image:
        image = pyvips.Image.new_from_memory(self.data, *self.size, self.bands, "uchar")
        return image.copy(interpretation="srgb")

    def resized(self, size: Dimensions, kernel: str) -> Self:
        return self if size == self.size else self.of(resized(self.image(), size, kernel))

    def on_white(self) -> Self:
        return self.of(self.image().flatten(background=255)) if self.bands == 4 else self


def resized(image: pyvips.Image, size: Dimensions, kernel: str) -> pyvips.Image:
    width, height = image.width, image.height
    if (width, height) == size:
        return image
    depth, clear = image.format, image.hasalpha()
    if clear:  # or the colour of clear pixels would bleed into their neighbours
        image = image.premultiply().cast(depth)
    image = image.resize(size[0] / width, vscale=size[1] / height, kernel=kernel)
    return image.unpremultiply().cast(depth) if clear else image

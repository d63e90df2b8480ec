"""What scaling takes and gives. These records cross into the sandbox, so they stay plain."""

from typing import Literal, NamedTuple

Dimensions = tuple[int, int]
Resampling = Literal["AUTO", "LOW", "MEDIUM", "HIGH", "MAX"]

_SUBTYPES = {"jpg": "jpeg", "tif": "tiff"}


class RenditionSpec(NamedTuple):
    """One scaled copy to make."""

    size: Dimensions | None
    format: str
    fit: Literal["inside", "cover", "stretch"] = "inside"
    enlarge: bool = False
    quality: int = 75
    resampling: Resampling = "MAX"

    @property
    def content_type(self) -> str:
        return f"image/{_SUBTYPES.get(self.format, self.format)}"


class RenderSpec(NamedTuple):
    """What a picture must be like, and what to make of it."""

    min_size: Dimensions
    max_pixels: int
    boxes: tuple[RenditionSpec, ...] = ()
    refuse_blank: bool = True
    placeholder: bool = False
    # Which drawings count as pictures.
    svg: bool = False
    pdf: bool = False


class Scaled(NamedTuple):
    data: bytes
    width: int
    height: int


class Rendered(NamedTuple):
    width: int
    height: int
    copies: dict[RenditionSpec, Scaled]
    thumbhash: str | None = None
    color: str | None = None

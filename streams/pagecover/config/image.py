"""`featuredImage`: how a picture is chosen, scaled and stored."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from pagecover.config.matcher import TextMatcher, compiled
from pagecover.config.norconex.classes import IMAGE_DEFAULTS, simple_name
from pagecover.config.section import UNSPLIT, Section
from pagecover.config.values import BoxValue, DurationValue, Size, SizeValue
from pagecover.page.model import DEFAULT_MIN_SCORE, Strategy
from pagecover.times import DAY_MS

ImageFormat = Literal["png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "avif"]
Storage = Literal["URL", "OBJECT", "INLINE", "DISK"]
_FIELDS = {"URL": "storageUrlField", "INLINE": "storageInlineField", "DISK": "storageDiskField"}
_DEFAULT_RENDITION = {"name": "thumbnail", "size": "600x600", "format": "jpg"}
# With any of these, `OBJECT` stores the one copy that Norconex's options describe.
_SCALE_KEYS = {"imageFormat", "scaleDimensions", "scaleStretch", "scaleQuality"}


def _selector(selector: str) -> str:
    # Imported here, so that settings without a selector need no HTML parser.
    from pagecover.page.selectors import check_selector

    check_selector(selector)
    return selector


def _pattern(pattern: str) -> str:
    compiled(pattern)
    return pattern


def _function(name: str) -> str:
    module, _, function = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *function.split("."))):
        raise ValueError(f"{name!r} is not of the form module:function")
    return name


def _trimmed(value: object) -> object:
    return (value.strip() or None) if isinstance(value, str) else value


Selector = Annotated[str, AfterValidator(_selector)]
_BLANK_IS_NULL = BeforeValidator(_trimmed)


class RenditionSettings(Section):
    """One scaled copy in the object store."""

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$")
    """How documents refer to it."""
    size: BoxValue | None = None
    """The box. Null keeps the original size."""
    format: ImageFormat = "jpg"
    """The file format."""
    quality: int = Field(75, ge=1, le=100)
    """For `jpg`, `webp` and `avif`."""
    fit: Literal["inside", "cover", "stretch"] = "inside"
    """`inside` keeps the whole picture; `cover` fills the box and crops to what draws the eye;
    `stretch` fills it and ignores the ratio."""
    enlarge: bool = False
    """Scale a picture up when it is smaller than the box."""

    @model_validator(mode="after")
    def _has_a_box_to_fill(self) -> Self:
        if self.fit != "inside" and not self.size:
            raise ValueError(f"fit: {self.fit} needs a size")
        return self


class SiteRule(Section):
    """Your last word on the pictures of some pages."""

    matcher: TextMatcher
    """The page URLs that the rule is for."""
    prefer: Annotated[Selector | None, _BLANK_IS_NULL] = None
    """A CSS selector whose pictures outrank all others."""
    exclude: Annotated[tuple[Selector, ...], UNSPLIT] = ()
    """CSS selectors whose pictures are never chosen."""
    exclude_urls: tuple[TextMatcher, ...] = ()
    """Picture URLs that are never chosen."""


class ImageSettings(Section):
    """How a picture is chosen, scaled and stored."""

    norconex_class: Annotated[
        Literal["FeaturedImageResolver", "FeaturedImageProcessor"] | None,
        BeforeValidator(simple_name),
    ] = Field(None, alias="class")
    """Start from the defaults of this Norconex class instead of the ones listed here."""
    strategy: Strategy = "best"
    """`best` ranks every picture that the page shows or declares. `first` takes the first
    element that is large enough, and `largest` the one with the greatest area."""
    # Only ever read by `respell`, which turns it into `strategy`.
    largest: bool | None = Field(None, exclude=True, repr=False)
    """Norconex's spelling of `strategy`: true is `largest`, and false is `first`."""
    page_content_type_pattern: Annotated[
        Annotated[str, AfterValidator(_pattern)] | None, _BLANK_IS_NULL
    ] = r"text/html|application/(xhtml\+xml|vnd\.wap.xhtml\+xml|x-asp)"
    """A Java pattern for the whole media type of the pages to search. Null admits all."""
    search_files: bool = True
    """A URL that is a picture gets itself as its picture, and a PDF its title, author and first
    page. The default is false if `class` or `pageContentTypePattern` is given."""
    dom_selector: Annotated[Selector | None, _BLANK_IS_NULL] = None
    """A CSS selector for the pictures themselves, not their container. Only they are candidates."""
    min_dimensions: SizeValue | None = Size(200, 200)
    """Both sides of the real picture must be at least this. Null sets no minimum."""
    min_score: float = Field(DEFAULT_MIN_SCORE, ge=0, le=1)
    """Under `best`, a page whose candidates all score less has no picture."""
    max_age: DurationValue = Field(7 * DAY_MS, title="duration")
    """After this long, the next visit asks whether the picture is still the same."""
    obey_robots: bool = True
    """Obey a page's `noimageindex`, `max-image-preview:none` and `nosnippet`."""
    site_memory: bool = True
    """Learn which pictures, descriptions and title suffixes a whole site repeats, and leave them
    out of its pages' documents."""
    image_cache_size: int = Field(2000, ge=0)
    """How many pictures are remembered between pages. 0 turns the cache off."""
    storages: tuple[Storage, ...] = ("URL", "OBJECT")
    """`URL` writes the address to a metadata field, `INLINE` the scaled picture, and `DISK` the
    path of its file. `OBJECT` puts it in the object store."""
    scale_dimensions: BoxValue | None = Size(150, 150)
    """The box that the picture is shrunk or enlarged to fit, for `INLINE` and `DISK`, and see
    `renditions`. Null keeps the original size."""
    scale_stretch: bool = False
    """Fill the box exactly, ignoring the ratio."""
    scale_quality: Literal["AUTO", "LOW", "MEDIUM", "HIGH", "MAX"] = "AUTO"
    """The resampling, from fastest to sharpest. `AUTO` chooses by the result's size."""
    image_format: ImageFormat = "png"
    """The format of the scaled picture, and the extension of its file."""
    storage_disk_dir: Annotated[Path | None, _BLANK_IS_NULL] = None
    """For `DISK`. By default, `featuredImages` in the work directory."""
    storage_disk_structure: Literal["URL2PATH", "DATE", "DATETIME"] = "URL2PATH"
    """For `DISK`: folders that mirror the picture's URL, or the UTC day or second of storing."""
    storage_url_field: str = "crawler.featured-image-url"
    """The metadata field that `URL` writes."""
    storage_inline_field: str = "crawler.featured-image-inline"
    """The metadata field that `INLINE` writes."""
    storage_disk_field: str = "crawler.featured-image-path"
    """The metadata field that `DISK` writes."""
    renditions: tuple[RenditionSettings, ...] = ()
    """Scaled copies for `OBJECT`. By default `{name: thumbnail, size: 600x600, format: jpg}`; but
    if `class`, `imageFormat` or a `scale` key is given, the one copy that those describe."""
    placeholder: bool = False
    """Add a ThumbHash and the dominant colour to each picture."""
    runners_up: int = Field(0, ge=0, le=50)
    """How many of the next best candidates to list, unverified, in the document."""
    sites: tuple[SiteRule, ...] = ()
    """Your last word for some sites. Every rule that matches applies."""
    scoring: Annotated[Annotated[str, AfterValidator(_function)] | None, _BLANK_IS_NULL] = None
    """A function of yours that changes the candidates' scores, as `module:function`."""
    scoring_mode: Literal["adjust", "replace"] = "adjust"
    """`replace` hands the function every score at 0."""

    @classmethod
    def respell(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        spelt = super().respell(given)
        spelt |= {key: _trimmed(spelt[key]) for key in _FIELDS.values() if key in spelt}
        if (largest := spelt.pop("largest", None)) is None:
            return spelt
        try:
            largest = TypeAdapter(bool).validate_python(largest)
        except ValidationError:
            return spelt | {"largest": largest}  # reported with the other mistakes
        strategy = spelt.get("strategy") or ("largest" if largest else "first")
        if largest != (strategy == "largest"):
            raise ValueError("largest contradicts strategy: give only one")
        return spelt | {"strategy": strategy}

    @classmethod
    def with_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("class") or "pageContentTypePattern" in given:
            given = {"searchFiles": False} | given
        if of_class := IMAGE_DEFAULTS.get(str(simple_name(given.get("class")))):
            return of_class | given
        storages = given.get("storages", ["OBJECT"])
        in_store = isinstance(storages, list) and "OBJECT" in storages
        if in_store and not given.get("renditions") and _SCALE_KEYS.isdisjoint(given):
            return given | {"renditions": [_DEFAULT_RENDITION]}
        return given

    @field_validator("storages")
    @classmethod
    def _each_once(cls, storages: tuple[Storage, ...]) -> tuple[Storage, ...]:
        return tuple(dict.fromkeys(storages))

    @field_validator("renditions")
    @classmethod
    def _names_differ(cls, all_: tuple[RenditionSettings, ...]) -> tuple[RenditionSettings, ...]:
        names = [rendition.name for rendition in all_]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two are named {twice[0]!r}")
        return all_

    @model_validator(mode="after")
    def _nothing_is_lost(self) -> Self:
        if self.renditions and "OBJECT" not in self.storages:
            raise ValueError("renditions need OBJECT among the storages")
        if self.scoring_mode == "replace" and not self.scoring:
            raise ValueError("scoringMode: replace needs a scoring function")
        names = self.storage_url_field, self.storage_inline_field, self.storage_disk_field
        written = [name for kind, name in zip(_FIELDS, names, strict=True) if kind in self.storages]
        if len(set(written)) < len(written):
            raise ValueError(f"{', '.join(_FIELDS.values())} must differ")
        return self

    def admits(self, media_type: str) -> bool:
        """Is a page of this type searched for a picture?"""
        return _admits(self.page_content_type_pattern, media_type)


@lru_cache(maxsize=64)  # a crawl has few types, and each page asks several times
def _admits(pattern: str | None, media_type: str) -> bool:
    return not pattern or compiled(pattern).matches(media_type)

"""What a page event is answered with: a document, a skip or a dead letter."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Change = Literal["new", "updated", "unchanged", "gone"]
ImageStatus = Literal["ok", "none", "not-html", "kept", "failed"]
SkipReason = Literal["not-due", "duplicate", "stale", "fetch-failed"]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)


class Rendition(Model):
    """One scaled copy in the object store."""

    name: str
    key: str
    """The object's key: a hash of its content, under this application's prefix."""
    url: str
    width: int
    height: int
    content_type: str
    bytes: int


class RunnerUp(Model):
    """A candidate that ranked below the picture. It was not downloaded."""

    url: str
    alt: str | None
    source: str
    score: float


class Image(Model):
    """The picture that stands for the page, verified by download."""

    url: str
    """The size variant that was fetched, as the page named it, before redirects."""
    width: int
    height: int
    alt: str | None
    source: str
    """How the page named it, such as `og:image` or `img`."""
    score: float
    """From 0 to 1: the chance that this is the page's own picture."""
    renditions: tuple[Rendition, ...] = ()
    thumbhash: str | None = None
    """A ThumbHash in base64, with `featuredImage.placeholder`."""
    color: str | None = None
    """The dominant colour as `#rrggbb`, with `featuredImage.placeholder`."""
    runners_up: tuple[RunnerUp, ...] = ()
    """The next best candidates, with `featuredImage.runnersUp`."""


class Answer(Model):
    schema_version: Literal[1] = 1
    id: str
    """The SHA-256, in hex, of the URL's WHATWG serialisation without the fragment."""
    url: str
    """As the event gave it."""
    fetched_at: Time
    next_due_at: Time | None
    """The first millisecond that would pass. Null: only a newer `lastmod` or `force` would."""
    metadata: dict[str, Any]
    """The event's. A document adds the fields of the chosen storages."""
    final_url: str | None = None
    """Where the fetch ended, or where the page has moved to. Null if it was not redirected."""


class Document(Answer):
    """A page that passed the gate. Keep the greatest (`fetched_at`, `revision`) for each `id`."""

    revision: int = 0
    """Rises with each new document of an `id`, by steps of any size. It needs 64 bits."""
    content_type: str | None
    """The media type, without parameters."""
    change: Change
    """`unchanged` only if the text, the fields, the picture and its renditions are as before."""
    title: str | None = None
    description: str | None = None
    canonical_url: str | None = None
    language: str | None = None
    site_name: str | None = None
    author: str | None = None
    published_at: Time | None = None
    modified_at: Time | None = None
    excerpt: str | None = None
    """The start of the story's own prose: up to 300 characters, ending on a word or sentence."""
    icon_url: str | None = None
    """The site's best icon. It is named, not verified."""
    video_url: str | None = None
    """The page's main video, or its player. It is named, not verified."""
    site_image_url: str | None = None
    """The site's logo or default card that the page offered, for use as a fallback."""
    robots: tuple[str, ...] = ()
    """The page's robots directives in lower case, for all agents or for ours."""
    image: Image | None
    image_status: ImageStatus
    """`kept` and `failed` are temporary: another document follows if a retry changes them."""
    image_error: str | None = None
    """Why the best candidate is not the picture."""
    image_retry_at: Time | None = None
    """When pagecover will try again by itself."""


class Skip(Answer):
    """A page that was held back. Nothing about it was remembered."""

    reason: SkipReason
    rule: str
    """What decided, such as `minFrequencies[2]`, `sitemap.lastmod` or `status 503`."""


Outcome = Document | Skip


class DeadLetter(Model):
    """The headers of a dead letter, whose key and value are the original record's, untouched."""

    error: str
    """Why the record could not be handled."""
    topic: str
    partition: int
    offset: int
    timestamp: int
    """The original record's, in milliseconds. It may be the event's time."""

    def to_headers(self) -> list[tuple[str, bytes]]:
        return [(name, str(value).encode()) for name, value in self]

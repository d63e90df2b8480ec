"""The page event, and how a record is read as one."""

import codecs
import json
import re
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Self

import pybase64
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticSerializationError, to_json

from pagecover import times, urls
from pagecover.errors import BadEvent
from pagecover.events.spellings import ANY_BASE64, ANY_HEADERS, ANY_TIME, BLANK_IS_ABSENT, blank_is
from pagecover.page.walls.response import CHALLENGE_HEADERS

# The pipeline reads no others, and `Set-Cookie` has no place in a topic.
USED_HEADERS = (
    "content-type",
    "etag",
    "last-modified",
    "location",
    "referrer-policy",
    "x-robots-tag",
    *CHALLENGE_HEADERS,
)
# Among an event's headers, the crawler's name for its body or, in a 304, for the one left out.
PAYLOAD_HEADER = "warc-payload-digest"
ACTION_HEADER = "action-id"
ACTIONS = ("refresh", "forget", "block", "unblock", "pin", "unpin")
MAX_URL_CHARS = 32_768
MAX_METADATA_BYTES = 512 * 1024
MAX_METADATA_DEPTH = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


def _web_url(url: str) -> str:
    urls.identity(url)
    return url


def _is_web_url(url: object) -> bool:
    return isinstance(url, str) and len(url) <= MAX_URL_CHARS and bool(urls.absolute(url))


def _bounded(metadata: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [metadata]
    for _ in range(MAX_METADATA_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
        if not level:
            break
    else:
        raise ValueError(f"is nested more than {MAX_METADATA_DEPTH} deep")
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError(f"is over {MAX_METADATA_BYTES} bytes")
    return metadata


_TEXT = WithJsonSchema({"type": "string"})
_ANY_TEXT = WithJsonSchema({"anyOf": [{"type": "string"}, {}]})
WebUrl = Annotated[str, Field(max_length=MAX_URL_CHARS), AfterValidator(_web_url)]
Instant = Annotated[datetime | None, ANY_TIME]


class Sitemap(BaseModel):
    """What the site's sitemap says of the URL. A value that cannot be read counts as absent."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    lastmod: str | None = None
    changefreq: str | None = None


class PageEvent(BaseModel):
    """One fetch of one page. Unknown fields are ignored."""

    model_config = ConfigDict(hide_input_in_errors=True)

    url: WebUrl
    """The absolute http(s) URL that was asked for."""
    fetched_at: Instant = None
    """By default, the record's timestamp or the file's modification time."""
    status: Annotated[int, Field(ge=0, le=999), blank_is(200)] = 200
    """The HTTP status."""
    content_type: Annotated[str | None, Field(max_length=1024), BLANK_IS_ABSENT] = None
    """May carry a charset. By default, from `headers`."""
    # Kept as UTF-8: the parser takes that, and a `str` of a page can be four times as large.
    body: Annotated[bytes, _TEXT] | None = Field(None, repr=False)
    """The page as text."""
    body_base64: Annotated[bytes, ANY_BASE64, _TEXT] | None = Field(None, repr=False)
    """The page as raw bytes."""
    body_ref: Annotated[Annotated[str, Field(pattern=r"^s3://[^/]+/.")] | None, BLANK_IS_ABSENT] = (
        None
    )
    """Where a large page is stored, as `s3://bucket/key`."""
    archive_ref: Annotated[
        Annotated[str, Field(pattern=r"^s3://[^/#]+/[^#]", max_length=900)] | None, BLANK_IS_ABSENT
    ] = None
    """Where the pictures that were captured with the page are stored, as `s3://bucket/prefix`."""
    archive_only: Annotated[bool, blank_is(False)] = False
    """Ask no site for a picture."""
    final_url: Annotated[WebUrl | None, BLANK_IS_ABSENT] = None
    """After redirects. The base for relative links."""
    headers: Annotated[dict[str, str], ANY_HEADERS] = Field(default_factory=dict)
    """The response headers."""
    sitemap: Annotated[Sitemap | None, BLANK_IS_ABSENT] = None
    query: Annotated[Annotated[str, Field(max_length=4096)] | None, BLANK_IS_ABSENT] = None
    """Words that the picture should match."""
    force: Annotated[bool, blank_is(False)] = False
    """Pass `not-due` and `duplicate`, and build the document anew."""
    metadata: Annotated[dict[str, Any], blank_is({}), AfterValidator(_bounded)] = Field(
        default_factory=dict
    )
    """Copied to the outcome."""
    # A crawler may have fields of these names, so they count only in an event that is no fetch.
    action: Annotated[Any, WithJsonSchema({"anyOf": [{"enum": list(ACTIONS)}, {}]})] = None
    """In an event with no body, status or content type: a change to what is remembered."""
    image_url: Annotated[Any, _ANY_TEXT] = None
    """The picture for the action `pin`. Null pins the page at none."""
    action_id: Annotated[Any, _ANY_TEXT] = None
    """An action's outcome gets it as its header `action-id`."""

    @model_validator(mode="after")
    def _action_or_fetch(self) -> Self:
        if self.action or self.image_url or self.action_id:
            if self.is_fetch or not self.action:
                self.action = self.image_url = self.action_id = None
            elif self.action not in ACTIONS:
                raise ValueError(f"action: must be one of {', '.join(ACTIONS)}")
            elif self.image_url is not None and not _is_web_url(self.image_url):
                raise ValueError("image_url: must be an absolute http(s) URL")
            elif self.action_id is not None and not re.fullmatch(
                r"[ -~]{1,256}", str(self.action_id)
            ):
                raise ValueError("action_id: must be at most 256 ASCII characters")
        return self

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        given = [name for name in ("body", "body_base64", "body_ref") if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)}: give only one")
        return self

    @cached_property
    def identity(self) -> str:
        return urls.identity(self.url)

    @cached_property
    def id(self) -> str:
        return urls.page_id(self.url)

    @property
    def is_fetch(self) -> bool:
        """Does it tell of a server's answer, and not only name a URL?"""
        has_body = self.body or self.body_base64 or self.body_ref
        return bool(has_body or self.declared_type or self.status != 200)

    @property
    def declared_type(self) -> str | None:
        """The content type with its parameters, from the field or else from the headers."""
        return self.content_type or self.headers.get("content-type", "")[:1024] or None

    @property
    def payload_digest(self) -> str | None:
        return self.headers.get(PAYLOAD_HEADER, "")[:200] or None

    @property
    def redirected_to(self) -> str | None:
        """`final_url`, unless that is the URL itself."""
        moved = self.final_url and urls.identity(self.final_url) != self.identity
        return self.final_url if moved else None

    @cached_property
    def media_type(self) -> str:
        """In lower case, without parameters. Empty when the event does not say."""
        return re.split("[;,]", self.declared_type or "")[0].strip().lower()

    @cached_property
    def fetched_ms(self) -> int:
        assert self.fetched_at, "`decode` fills it in"
        return times.to_ms(self.fetched_at)


def decode(value: bytes | None, default_ms: int) -> PageEvent:
    """Read one record, or raise `BadEvent`. `default_ms` stands in for a missing `fetched_at`."""
    if not value:
        raise BadEvent("the record is empty")
    try:
        page = _validate(value.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise BadEvent(describe(error)) from None
    if not page.fetched_at and default_ms < 0:
        raise BadEvent("fetched_at: is missing, and the record has no timestamp")
    fetched_ms = times.to_ms(page.fetched_at) if page.fetched_at else default_ms
    if fetched_ms > times.now_ms() + times.DAY_MS:
        raise BadEvent("fetched_at: is more than a day ahead of the clock")
    page.fetched_at = page.fetched_at or times.from_ms(default_ms)
    return page


def _validate(value: bytes) -> PageEvent:
    try:
        return PageEvent.model_validate_json(value)
    except ValidationError as error:
        if error.errors()[0]["type"] != "json_invalid":
            raise
        # JSON allows half a surrogate pair, as in a body that was cut short, but UTF-8 does not.
        try:
            text = json.dumps(json.loads(value), ensure_ascii=False)
        except (ValueError, RecursionError):
            raise error from None
        return PageEvent.model_validate_json(_SURROGATE.sub("\ufffd", text))


def describe(error: ValidationError) -> str:
    """One line that names each bad field, without its value."""
    faults = (
        (".".join(map(str, fault["loc"]))[:100], fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()[:5]
    )
    return "; ".join(f"{field}: {message}" if field else message for field, message in faults)


def encode(page: PageEvent) -> bytes:
    """The value of the event's record."""
    fields = page.model_dump(exclude_defaults=True)
    if page.body_base64:
        fields["body_base64"] = pybase64.b64encode(page.body_base64)
    try:
        return to_json(fields)
    except PydanticSerializationError:
        raise BadEvent("a field is not valid text: raw bytes go in body_base64") from None

"""Why a page got its picture: every candidate, with its score and what became of it."""

import asyncio
from typing import Literal

from pagecover.config import Config
from pagecover.events.outcomes import Model
from pagecover.events.page import PageEvent
from pagecover.images.selector import Selection
from pagecover.page.model import Candidate, TextFields
from pagecover.pipeline.content import Content
from pagecover.pipeline.preview import preview, request_of
from pagecover.pipeline.reader import ParsedPage
from pagecover.pipeline.resources import Resources

Verdict = Literal["chosen", "failed", "outranked", "rejected"]

_PREVIEW_FIELD = "preview"
_PREVIEW = {
    "storages": ("INLINE",),
    "storage_inline_field": _PREVIEW_FIELD,
    "scale_dimensions": (360, 360),
    "scale_stretch": False,
    "image_format": "jpg",
    "placeholder": False,
}
_SHOWN_URL_CHARS = 100  # of a data URI


class Explained(Model):
    url: str
    variants: tuple[str, ...]
    """Every address of this picture, in the order in which they are tried."""
    source: str
    alt: str | None
    score: float
    reasons: dict[str, float]
    verdict: Verdict
    detail: str
    width: int | None = None
    height: int | None = None
    preview: str | None = None
    """A small JPEG as a data URI."""


class Explanation(Model):
    url: str
    media_type: str
    fields: dict[str, str | None]
    candidates: tuple[Explained, ...]
    """Best first. Empty when the page has none, or there is an `obstacle`."""
    obstacle: str | None = None
    """Why the page was not searched."""


async def explain(event: PageEvent, resources: Resources, previews: int = 0) -> Explanation:
    """Choose as the pipeline would, but store nothing. The event must hold its body.

    The first `previews` candidates are downloaded even when they lose.
    """
    content, config = Content.of(event), resources.config
    async with resources.rendering(**_PREVIEW) as unstored:
        parsed, selection = await preview(unstored, content, explain=True)
        judged = [(each, *_verdict(each, selection, config)) for each in parsed.candidates or ()]
        judged += [(each, "rejected", _why_low(each, config)) for each in parsed.low]
        judged += [(each, "rejected", "a site rule excludes it") for each in parsed.excluded]

        async def explained(place: int, each: Candidate, verdict: Verdict, why: str) -> Explained:
            own = selection if verdict == "chosen" else None
            if place < previews and verdict in ("outranked", "rejected"):
                own = await unstored.selector.select([each], request_of(content, parsed))
            picture = own.stored if own else None
            return Explained(
                url=_shown(picture.image.url if picture else each.url),
                variants=tuple(_shown(variant.url) for variant in each.variants),
                source=each.source,
                alt=each.alt,
                score=round(each.score, 3),
                reasons={name: round(value, 2) for name, value in each.reasons.items()},
                verdict=verdict,
                detail=why,
                width=picture.image.width if picture else None,
                height=picture.image.height if picture else None,
                preview=picture.fields[_PREVIEW_FIELD] if picture and previews else None,
            )

        listed = await asyncio.gather(*(explained(n, *each) for n, each in enumerate(judged)))
    read = parsed.candidates is not None
    return Explanation(
        url=event.url,
        media_type=content.media_type,
        fields={name: parsed.page.fields.get(name) for name in TextFields._fields} if read else {},
        candidates=tuple(listed),
        obstacle=_obstacle(parsed, content),
    )


def _obstacle(parsed: ParsedPage, content: Content) -> str | None:
    if found := parsed.not_content:
        moved = f" to {found.target}" if found.target else ""
        return f"this is not content: {found.kind}{moved}"
    if parsed.candidates is None:
        return f"{content.media_type or 'a page of no known type'} is not searched"
    return parsed.obstacle.detail if parsed.obstacle else None


def _why_low(candidate: Candidate, config: Config) -> str:
    if candidate.score < config.featured_image.min_score:
        return "it scores under minScore"
    return "the search ends before it, with likelier candidates nearer the headline"


def _verdict(candidate: Candidate, selection: Selection, config: Config) -> tuple[Verdict, str]:
    if selection.winner and set(selection.winner.variants) == set(candidate.variants):
        return "chosen", "verified by download"
    failures = (selection.failures.get(variant.url) for variant in candidate.variants)
    if details := dict.fromkeys(failure.detail for failure in failures if failure):
        return "failed", "; ".join(details)
    if not selection.winner:
        return "outranked", "the page's allowance of downloads or time ran out"
    causes = {"best": "scores higher", "first": "comes first", "largest": "is larger"}
    strategy = (
        "best" if selection.winner.score > candidate.score else config.featured_image.strategy
    )
    return "outranked", f"the chosen one {causes[strategy]}"


def _shown(url: str) -> str:
    long = url.startswith("data:") and len(url) > _SHOWN_URL_CHARS
    return f"{url[:_SHOWN_URL_CHARS]}…" if long else url

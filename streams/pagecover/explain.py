"""Why a page got its picture: every candidate, with its score and what became of it."""

import asyncio
from typing import Literal

from pagecover.config import Config
from pagecover.events.outcomes import Model
from pagecover.events.page import PageEvent
from pagecover.images.loader import ImageRequest
from pagecover.images.selector import Selection
from pagecover.page.model import Candidate
from pagecover.pipeline.content import Content
from pagecover.pipeline.reader import PageReader
from pagecover.pipeline.resources import Resources
from pagecover.sandbox.pool import Sandbox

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
    """Best first. Empty when the page has none, or is not of a type that is searched."""


async def explain(
    page: PageEvent, config: Config, *, previews: int = 0, sandbox: Sandbox | None = None
) -> Explanation:
    """Choose as the pipeline would, but store nothing. The page must hold its body.

    The first `previews` candidates are downloaded even when they lose.
    """
    content = Content.of(page)
    media_type, html = content.media_type(page), content.html(page)
    if not (media_type and config.featured_image.admits(media_type)):
        return Explanation(url=page.url, media_type=media_type, fields={}, candidates=())
    previewing = config.featured_image.model_copy(update=_PREVIEW)
    unstored = config.model_copy(update={"featured_image": previewing})
    async with Resources.open(unstored, sandbox=sandbox) as resources:
        # Under the real settings, since the sizes wanted decide between a picture's variants.
        reader = PageReader(config, resources.sandbox)
        parsed = await reader.read(html, explain=True)
        if reader.scoring:
            parsed = await reader.rescore(parsed, html.query, reader.scoring)
        visit = ImageRequest(html.base_url)
        selection = await resources.selector.select(parsed.candidates, visit)
        judged = [(each, *_verdict(each, selection, config)) for each in parsed.candidates]
        judged += [(each, "rejected", "it scores under minScore") for each in parsed.low]
        judged += [(each, "rejected", "a site rule excludes it") for each in parsed.excluded]

        async def explained(place: int, each: Candidate, verdict: Verdict, why: str) -> Explained:
            own = selection if verdict == "chosen" else None
            if place < previews and verdict in ("outranked", "rejected"):
                own = await resources.selector.select([each], visit)
            picture = own.picture if own else None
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
    fields = parsed.fields._asdict()
    return Explanation(url=page.url, media_type=media_type, fields=fields, candidates=tuple(listed))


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

"""A page's picture as the pipeline would choose it, with no gate and no memory."""

from typing import NamedTuple

from pagecover.images.loader import ImageRequest
from pagecover.images.scoring import Scoring
from pagecover.images.selector import Selection
from pagecover.pipeline import archives, files
from pagecover.pipeline.content import Content
from pagecover.pipeline.reader import ParsedPage, ScoringFailed
from pagecover.pipeline.resources import Resources


class Preview(NamedTuple):
    parsed: ParsedPage
    selection: Selection


async def preview(
    resources: Resources,
    content: Content,
    scoring: Scoring | None = None,
    *,
    explain: bool = False,
    download: bool = True,
) -> Preview:
    """`explain` lists the rejected candidates too. Raises whatever a scoring function raises."""
    try:
        parsed = await resources.reader.read(content, scoring=scoring, explain=explain)
    except ScoringFailed as failure:
        raise failure.__cause__ or failure from None
    candidates = (parsed.candidates or ()) if download else ()
    request = files.request_for(request_of(content, parsed), candidates, content)
    return Preview(parsed, await resources.selector.select(candidates, request))


def request_of(content: Content, parsed: ParsedPage) -> ImageRequest:
    policies, archive = parsed.page.referrer_policies, archives.of_event(content.event)
    return ImageRequest(content.base_url, referrer_policies=policies, archive=archive)

"""Says why a page has the picture that it has, from its record alone. Pure."""

from typing import NamedTuple

from pagecover.config.image import ImageSettings
from pagecover.failure import Failure
from pagecover.pipeline.transitions import SITES_OWN
from pagecover.record import NotSearched, Record, Settled, StoredImage, Unsettled
from pagecover.record.considered import CHOSEN, OUTRANKED, Considered, file_name
from pagecover.web.inspector import words


class Why(NamedTuple):
    sentences: list[str]
    candidates: tuple[Considered, ...] = ()


def why(record: Record, settings: ImageSettings) -> Why:
    state = record.image
    if record.pin:
        pinned = "this picture to the page" if record.pin.url else "the page to have no picture"
        said = [f"Someone pinned {pinned}, so its own pictures are not ranked."]
        if state.cause:
            said.append(f"The pinned picture did not load at the last try: {state.cause.detail}.")
        return Why(said + _afterwards(record))
    if isinstance(state, NotSearched):
        kind = record.visit.content_type or "of no known type"
        return Why([f"This page is {kind}, and such pages are not searched for a picture."])
    candidates = state.basis.considered
    if isinstance(state, Unsettled) and not state.decided:
        said = [_held_up(state)]
    elif state.stored:
        said = _chosen(state.stored, state.cause, candidates, settings)
    else:
        rejected = record.page.rejected
        candidates = candidates or ((rejected,) if rejected else ())
        said = [_no_picture(record, state)]
    said += (
        f"{file_name(url)} is the site’s, since other pages have it too, so it is left out."
        for url in state.withheld[:1]
    )
    return Why(said + _afterwards(record), candidates)


def _held_up(state: Unsettled) -> str:
    cause = state.cause
    start = "The page keeps its earlier picture" if state.stored else "The page has no picture yet"
    if cause.kind == "waiting":
        return f"{start}: it is waiting for its turn at {cause.host}, as {cause.detail}."
    return f"{start}, since {_failed(cause)}."


def _chosen(
    stored: StoredImage,
    cause: Failure | None,
    noted: tuple[Considered, ...],
    settings: ImageSettings,
) -> list[str]:
    name = file_name(stored.image.url)
    if own := words.OWN_FILE.get(stored.image.source):
        return [own]
    if cause and cause.kind != "final":
        said = [f"{name} stands in for a better picture, since {_failed(cause)}."]
    elif cause or any(each.fate not in (CHOSEN, OUTRANKED) for each in noted):
        said = [f"{name} is the best picture that could be used."]
    else:
        said = [f"{name} {_won(noted, settings)}."]
    source = words.source(stored.image.source)
    said.append(f"The picture shown was found {source}, and verified by download.")
    if not noted:
        said.append("An earlier release chose it and kept no reasons. The next choice will.")
    return said


def _won(noted: tuple[Considered, ...], settings: ImageSettings) -> str:
    """Only the strategy `best` gives reasons, so they also tell if it has been changed since."""
    if settings.scoring:
        return "came first under featuredImage.scoring, which overrules the built-in reasons"
    if any(each.pros or each.cons for each in noted):
        return "is the likeliest to be the page’s own picture"
    if settings.strategy == "best":
        return "came first among the page’s pictures"
    return f"is the {settings.strategy} usable picture in the page"


def _no_picture(record: Record, state: Settled | Unsettled) -> str:
    if state.cause and state.cause.reason == SITES_OWN:
        return "The page has no picture of its own."
    if state.cause and state.cause.url:
        return f"None of the page’s likely pictures could be used: {_failed(state.cause)}."
    if state.cause:
        return f"The page has no picture, since {state.cause.detail}."
    if record.page.rejected:
        return "The page has pictures, but none that seems to be its own."
    if record.page.reader_version == 1:
        return "An earlier release found no usable picture, and kept no reasons."
    if state.needs_page:
        return "No picture is at hand. The next visit that brings the page chooses again."
    return "The page declares no picture, and shows none that could be its own."


def _failed(cause: Failure) -> str:
    if cause.url:
        return f"{file_name(cause.url)} failed ({cause.detail})"
    return "a picture could not be fetched" if cause.reason == "unknown" else cause.detail


def _afterwards(record: Record) -> list[str]:
    state = record.image
    if record.change == "gone":
        return ["The page is gone, and this is how it was last seen."]
    if isinstance(state, Unsettled):
        who = "pagecover will try again by itself" if record.retry else "A later visit tries again"
        return [f"{who}."]
    if isinstance(state, Settled) and state.given_up:
        return ["Its retries have run out."]
    return []

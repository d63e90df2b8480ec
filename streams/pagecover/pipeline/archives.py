"""What a page that came from an archive asks of it, and remembers of it. Pure."""

from pagecover.events.page import PageEvent
from pagecover.images.archives import PageArchive
from pagecover.record import ImageState, Record, Unsettled, Visit


def of_event(event: PageEvent) -> PageArchive | None:
    if not (event.archive_ref or event.archive_only):
        return None
    return PageArchive(event.archive_ref, event.fetched_ms, event.archive_only)


def of_visit(
    visit: Visit, last: Record | None, force: bool, action: PageEvent | None
) -> PageArchive | None:
    """With `force`, the site's picture will do for a lost one. A new pin may always ask for its."""
    if not (visit.archive_ref or visit.archive_only):
        return None
    only = visit.archive_only and not (action and action.action == "pin")
    stored = last.image.stored if last else None
    before = last.archived if last and not force else {}
    incumbent = stored.image.url if stored else None
    return PageArchive(visit.archive_ref, visit.fetched_ms, only, before, incumbent)


def sought(last: Record | None) -> list[str]:
    """The addresses for which a new archive may have something else than the page has now."""
    if not last:
        return []
    state = last.image
    failures = (state.cause, *(state.retry.failures if isinstance(state, Unsettled) else ()))
    own = [state.stored.image.url] if state.stored else []
    return list(dict.fromkeys([*own, *(failure.url for failure in failures if failure)]))


def taken(visit: Visit, image: ImageState, last: Record | None, force: bool) -> dict[str, str]:
    """The next `Record.archived`."""
    if image.stored and image.stored.archived:
        return {image.stored.image.url: image.stored.digest}
    return last.archived if last and visit.archive_ref and not force else {}

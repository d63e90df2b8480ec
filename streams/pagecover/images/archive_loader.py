"""Takes a page's picture from its archive, and asks the site only for what that lacks.

An archive does not last: it may be in another run's files, or have expired. A picture that came
from one then stands, or is made again from the site's file if that has the very same bytes.
"""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from pagecover import times, urls
from pagecover.failure import Failure, Kind
from pagecover.images.archives import Archives, PageArchive
from pagecover.images.loader import ImageLoader, ImageRequest
from pagecover.images.model import Dimensions
from pagecover.images.sources import BodySource, Download, SameFileSource
from pagecover.page.model import Candidate
from pagecover.record import StoredImage, digest


class ArchiveLoader:
    """For a page of the live web, it hands on to the `ImageLoader`."""

    def __init__(self, loader: ImageLoader, archives: Archives, max_bytes: int) -> None:
        self._loader, self._archives, self._max_bytes = loader, archives, max_bytes
        self.queued_seconds = archives.queued_seconds

    async def arranged(self, candidate: Candidate, request: ImageRequest) -> Candidate:
        """With the size that was captured first. A browser loads only one of a picture's."""
        archive, variants = request.archive, candidate.variants
        if not archive or len(variants) == 1:
            return candidate
        for variant in variants:
            if await self._archives.holds_any(archive, [variant.url]):
                return replace(candidate, variants=list(dict.fromkeys([variant, *variants])))
        if taken := [each for each in variants if each.url in archive.taken]:
            return replace(candidate, variants=taken)  # another size would be the site's picture
        return candidate

    async def load(self, url: str, request: ImageRequest) -> StoredImage | Failure:
        async with self._sourced(url, request) as sourced:
            if not isinstance(sourced, ImageRequest):
                return sourced
            found = await self._loader.load(url, sourced)
        archived = bool(sourced.source or (request.body and request.archive))
        if isinstance(found, Failure) or found.archived == archived:
            return found
        return found.model_copy(update={"archived": archived})

    async def measure(self, url: str, request: ImageRequest) -> Dimensions | Failure:
        async with self._sourced(url, request) as sourced:
            if isinstance(sourced, ImageRequest):
                return await self._loader.measure(url, sourced)
        if isinstance(sourced, Failure):
            return sourced
        return sourced.image.width, sourced.image.height

    @contextlib.asynccontextmanager
    async def _sourced(
        self, url: str, request: ImageRequest
    ) -> AsyncIterator[ImageRequest | StoredImage | Failure]:
        """The request with the source to use, or else the answer itself."""
        offline = self._archives.offline
        if not (request.archive or offline) or request.body or url.startswith("data:"):
            yield request
            return
        archive = request.archive or PageArchive(None, 0)
        async with self._archives.open(archive, url) as data:
            if data is not None:
                source = BodySource(Download(data), self._max_bytes)
                yield request._replace(source=source, source_key=f"archived {digest(data)}")
                return
        taken = archive.taken.get(url)
        if (taken or archive.only or offline) and (known := self._loader.reusable(url, request)):
            yield known
        elif archive.only and (taken or url == archive.incumbent):  # so that it is not dropped
            yield _lacking(url, "temporary")
        elif archive.only:
            yield _lacking(url, "final")
        elif offline:
            yield _lacking(url, "temporary")
        elif taken:
            same = SameFileSource(self._loader.http, taken)
            yield request._replace(source=same, source_key=f"same as {taken}")
        else:
            yield request


def _lacking(url: str, kind: Kind) -> Failure:
    detail = "it is in no archive at hand, and its site is not to be asked"
    return Failure("offline", detail, kind, url, urls.host(url), at_ms=times.now_ms())

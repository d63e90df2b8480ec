"""The pages in a web archive, as the events that their crawler would have published."""

import contextlib
import logging
import secrets
from collections import Counter
from collections.abc import Iterator

from pagecover import urls
from pagecover.events.page import PAYLOAD_HEADER, USED_HEADERS
from pagecover.inputs import warc_files
from pagecover.inputs.captures import BadRecord, Capture
from pagecover.inputs.formats import not_read
from pagecover.inputs.item import Item
from pagecover.inputs.run import Run
from pagecover.inputs.scratch import local_prefix
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import CHUNK_BYTES, Stream
from pagecover.inputs.warc_index import WarcIndex
from pagecover.inputs.warc_records import HEAD_BYTES

_REDIRECTS_KEPT = 10_000

log = logging.getLogger(__name__)


class _LeftOut(Exception):
    """The message is what the summary counts it as."""


def items(stream: Stream, run: Run) -> Iterator[Item]:
    """A run's files share their pictures and payloads. A pipe shares nothing with them."""
    pages = _Pages(run)
    if stream.path and not run.warc_index:
        run.warc_index = _index_of_files(run)
    if stream.path and run.warc_index and stream.name in run.warc_index.parts:
        yield from pages.of(run.warc_index, run.warc_index.parts[stream.name])
    else:
        for file in warc_files.of_pipe(stream, _block_bytes(run)):
            prefix = local_prefix(secrets.token_hex())
            with contextlib.closing(WarcIndex([file], prefix, run)) as index:
                yield from pages.of(index, 0)
    yield from pages.unfollowed()
    if pages.kinds["fetch"]:
        return
    if pages.kinds["conversion text/plain"]:
        raise Unreadable(not_read("a WET file, which has only the text of pages"))
    if pages.kinds["metadata application/json"]:
        raise Unreadable(not_read("a WAT file, which has only facts about pages"))
    log.warning("%s: holds no response from the web", stream.name)  # no fault in a crawl's log


def _block_bytes(run: Run) -> int:
    return max(run.limits.page_bytes, run.limits.picture_bytes) + HEAD_BYTES


def _index_of_files(run: Run) -> WarcIndex:
    files = dict(warc_files.among(run.files, _block_bytes(run)))
    found = [(path.resolve(), path.stat()) for path in files]
    if run.tally.total:  # each is read twice, after the look at its start
        run.tally.total += sum(each.st_size + min(each.st_size, CHUNK_BYTES) for _, each in found)
    prefix = local_prefix(*((path, each.st_size, each.st_mtime_ns) for path, each in found))
    return WarcIndex(list(files.values()), prefix, run)


class _Pages:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.kinds = Counter[str]()  # of the records so far
        self._redirected: dict[str, dict[str, Item]] = {}  # by target, then by the URL asked for
        self._expected: str | None = None

    def of(self, index: WarcIndex, part: int) -> Iterator[Item]:
        self._index, self._file, self._archive = index, index.files[part], f"{index.prefix}#{part}"
        for record in self._file.records(self._run.tally):
            try:
                if capture := Capture.of(record):
                    self.kinds["fetch"] += 1
                    yield from self._events(capture)
                elif record.kind in ("conversion", "metadata"):
                    self.kinds[f"{record.kind} {record.headers.get('content-type')}"] += 1
            except BadRecord as error:
                self.kinds["fetch"] += 1
                yield Item.broken(record.source, str(error), record.url)
            except _LeftOut as cause:
                self._run.tally.left_out[str(cause)] += 1
            if len(self._redirected) > _REDIRECTS_KEPT:
                yield from self._redirected.pop(next(iter(self._redirected))).values()

    def unfollowed(self) -> Iterator[Item]:
        for redirects in self._redirected.values():
            yield from redirects.values()

    def _events(self, capture: Capture) -> Iterator[Item]:
        """A redirect becomes one event with the page that it leads to, once that is reached."""
        if self._index.answers_a_post(capture):
            raise _LeftOut("not a GET")
        url, identity = capture.url, urls.absolute(capture.url) or capture.url
        asked = list(self._redirected.pop(identity, ()))
        # Unless the crawler followed at once, it asked for this URL in its own right too.
        if url not in asked and not (asked and identity == self._expected):
            asked.append(url)
        self._expected = capture.target
        if self._expected:
            waiting = self._redirected.setdefault(self._expected, {})
            waiting.update({each: self._item(capture, each) for each in asked})
            return
        if not capture.is_page:
            raise _LeftOut("not a page")
        most = self._run.limits.page_bytes
        body = self._repeated(capture) if capture.is_revisit else capture.body(most)
        yield from (self._item(capture, each, body) for each in asked)

    def _repeated(self, revisit: Capture) -> bytes:
        """The payload that it left out. It takes the status and headers that go with that."""
        if original := self._index.original(revisit):
            if original.body is None:
                raise _LeftOut("not a page")
            # A full answer has its own headers. Another URL with these bytes may say `noindex`.
            has_own = revisit.status != 304 and "content-type" in revisit.headers
            revisit.headers = revisit.headers if has_own else original.headers | revisit.headers
            revisit.status = 200
            return original.body
        revisit.status = 304  # the gate knows whether an earlier run ended with that payload
        return b""

    def _item(self, capture: Capture, asked: str, body: bytes = b"") -> Item:
        headers = {name: capture.headers.get(name) for name in USED_HEADERS}
        return Item.of(
            capture.record.source,
            self._file.default_ms,
            body,
            url=asked,
            final_url=None if asked == capture.url else capture.url,
            fetched_at=capture.record.headers.get("warc-date"),
            status=capture.status,
            headers=headers | {PAYLOAD_HEADER: capture.payload_name},
        )._replace(archive=self._archive)

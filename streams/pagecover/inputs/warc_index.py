"""A first pass over a run's web archives, for what a page needs from other records.

Those may be anywhere in any of the files: its pictures, the payload that a revisit repeats, and
the request that says whether it answers a POST.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson

from pagecover import times, urls
from pagecover.events.page import USED_HEADERS
from pagecover.images.archives import VERSIONS, Version, nearest, object_name
from pagecover.inputs.captures import BadRecord, Capture
from pagecover.inputs.run import Run
from pagecover.inputs.scratch import Database
from pagecover.inputs.sources import Tally, Unreadable
from pagecover.inputs.warc_files import WarcFile
from pagecover.inputs.warc_records import WarcRecord

_MOST_REDIRECTS = 10
_NOT_A_GET = re.compile(rb"(?!GET )[A-Z]+ ")
# A `part` is a file's place in the run, and a `place` a record's in its file.
_SCHEMA = """
    CREATE TABLE posts (link TEXT PRIMARY KEY) WITHOUT ROWID;
    -- Records with a payload. Only a picture's is kept, and a page's that a revisit repeats.
    CREATE TABLE originals (part, place, is_page, headers, image, body, PRIMARY KEY (part, place));
    CREATE TABLE names (name TEXT PRIMARY KEY, original) WITHOUT ROWID;
    -- Pictures, redirects and revisits: all that may lead to a picture or to an original.
    CREATE TABLE fetches (address, part, ms, id, link, target, image, name1, name2, name3);
    CREATE INDEX images ON fetches (address) WHERE image IS NOT NULL;
"""
_ORIGINAL = """coalesce(
    (SELECT original FROM names WHERE name = {}),
    (SELECT original FROM names WHERE name = {}),
    (SELECT original FROM names WHERE name = {})
)"""
_REVISITED = _ORIGINAL.format("name1", "name2", "name3")


class Original(NamedTuple):
    headers: dict[str, str]
    body: bytes | None  # None: it is no page


class WarcIndex:
    """Making one reads the files, and adds their pictures to the run's archives under `prefix`."""

    def __init__(self, files: Sequence[WarcFile], prefix: str, run: Run) -> None:
        self.files, self.prefix = files, prefix
        self.parts = {file.name: part for part, file in enumerate(files)}
        self._archives, self._limits, self._database = run.archives, run.limits, Database(_SCHEMA)
        for part in range(len(files)):
            for place, capture in self._captures(part, run.tally):
                self._note(capture, part, place)
        self._database.run("DELETE FROM fetches WHERE id IN posts OR link IN posts")
        self._database.run(
            f"""UPDATE fetches SET image = (SELECT image FROM originals WHERE rowid = {_REVISITED})
            WHERE image IS NULL"""
        )
        self._follow_redirects()
        self._add_images()
        self._keep_revisited_pages()

    def close(self) -> None:
        self._database.close()

    def answers_a_post(self, capture: Capture) -> bool:
        """Or a HEAD, or any other method whose answer is not the page."""
        query = "SELECT 1 FROM posts WHERE link IN (?, ?)"
        return bool(self._database.run(query, *_links(capture.record)))

    def original(self, revisit: Capture) -> Original | None:
        query = f"SELECT is_page, headers, body FROM originals WHERE rowid = {_ORIGINAL}"
        for is_page, headers, body in self._database.run(query.format(*"???"), *_names(revisit)):
            if body or not is_page:
                return Original(orjson.loads(headers), body and self._archives.blob(body))
        return None

    def _captures(self, part: int, tally: Tally | None = None) -> Iterator[tuple[int, Capture]]:
        """What is wrong with a file or a record is reported when its pages are read."""
        with contextlib.suppress(OSError, Unreadable):
            for place, record in enumerate(self.files[part].records(tally)):
                if record.kind == "request" and _NOT_A_GET.match(record.block):
                    for link in filter(None, _links(record)):
                        self._database.run("INSERT OR IGNORE INTO posts VALUES (?)", link)
                with contextlib.suppress(BadRecord):
                    if capture := Capture.of(record):
                        yield place, capture

    def _note(self, capture: Capture, part: int, place: int) -> None:
        run, image = self._database.run, None
        if capture.is_whole:
            data = capture.image(self._limits.picture_bytes)
            image = self._archives.keep(data) if data else None
            headers = {name: text for name in USED_HEADERS if (text := capture.headers.get(name))}
            row = part, place, capture.is_page, orjson.dumps(headers), image
            run("INSERT INTO originals VALUES (?, ?, ?, ?, ?, NULL)", *row)
            for name in filter(None, _names(capture)):
                run("INSERT OR IGNORE INTO names VALUES (?, last_insert_rowid())", name)
        target = capture.target
        if (image or target or capture.is_revisit) and (url := urls.absolute(capture.url)):
            run(
                "INSERT INTO fetches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(object_name(url), part, _ms(capture.record, self.files[part])),
                *(*_links(capture.record), target and object_name(target), image),
                *(_names(capture) if capture.is_revisit else [None] * 3),
            )

    def _follow_redirects(self) -> None:
        query = """SELECT rowid, target, part, ms FROM fetches WHERE image IS NULL
            AND target IN (SELECT address FROM fetches WHERE image IS NOT NULL)"""
        for _ in range(_MOST_REDIRECTS):
            rowid = None
            for rowid, target, part, ms in self._database.rows(query):
                image = nearest(self._versions(target), str(part), ms).name
                self._database.run("UPDATE fetches SET image = ? WHERE rowid = ?", image, rowid)
            if rowid is None:
                return

    def _versions(self, address: str) -> list[Version]:
        query = "SELECT image, ms, part FROM fetches WHERE address = ? AND image IS NOT NULL"
        rows = self._database.run(query, address)
        return [Version(name=image, fetched_ms=ms, part=str(part)) for image, ms, part in rows]

    def _add_images(self) -> None:
        query = """SELECT address, image, count(DISTINCT image) FROM fetches
            WHERE image IS NOT NULL GROUP BY address"""
        for address, image, count in self._database.rows(query):
            if count == 1:
                self._archives.add(self.prefix, address, image)
                continue
            for version in (versions := self._versions(address)):
                self._archives.add(self.prefix, version.name, version.name)
            listed = self._archives.keep(VERSIONS.dump_json(versions))
            self._archives.add(self.prefix, f"{address}.json", listed)

    def _keep_revisited_pages(self) -> None:
        """Reading their files once more takes far less room than keeping every page."""
        query = f"""SELECT part, place FROM originals WHERE is_page
            AND rowid IN (SELECT {_REVISITED} FROM fetches) ORDER BY part, place"""
        update = "UPDATE originals SET body = ? WHERE part = ? AND place = ?"
        for part, wanted in itertools.groupby(self._database.rows(query), lambda row: row[0]):
            captures = self._captures(part)
            for _, place in wanted:
                capture = next((each for at, each in captures if at == place), None)
                with contextlib.suppress(BadRecord):
                    if body := capture and capture.body(self._limits.page_bytes):
                        self._database.run(update, self._archives.keep(body), part, place)


def _links(record: WarcRecord) -> tuple[str | None, str]:
    """A request and its response share one of these. Either may name the other, or neither."""
    headers = record.headers
    unnamed = f"{record.url} {headers.get('warc-date')}"
    return headers.get("warc-record-id"), headers.get("warc-concurrent-to") or unnamed


def _names(capture: Capture) -> tuple[str | None, str | None, str]:
    """The ways in which a revisit can name its original, the most exact first."""
    get = capture.record.headers.get
    digest = get("warc-payload-digest", "").lower() or None
    if not capture.is_revisit:
        return digest, get("warc-record-id"), f"{capture.url} {get('warc-date')}"
    return digest, get("warc-refers-to"), f"{capture.original_url} {get('warc-refers-to-date', '')}"


def _ms(record: WarcRecord, file: WarcFile) -> int:
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        return times.to_ms(datetime.fromisoformat(record.headers.get("warc-date", "")))
    return file.default_ms

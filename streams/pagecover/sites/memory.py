"""Every host's samples, in a RocksDB of their own. Workers keep theirs alike through a topic.

sample/NAME        its pages, a line each
traits/NAME        those that it shows to be the site's
site/TRAIT         the same, to look one up
changed/TRAIT      it has become the site's, or has ceased to be, and its pages do not know yet
unsent/NAME PAGE   a line that other workers have not been told of; empty if the page has left
"""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import cast

import rocksdict

from pagecover.errors import disk_errors
from pagecover.record.traits import TRAIT_CHARS
from pagecover.sites import sample
from pagecover.sites.sample import PAGE_CHARS, page_of
from pagecover.table.options import rocksdb_options

_SAMPLE, _TRAITS, _SITE = b"sample/", b"traits/", b"site/"
_CHANGED, _UNSENT, _BOOKMARK = b"changed/", b"unsent/", b"bookmark"


class SiteMemory:
    """One that is `shared` keeps each of its own changes until it is told that it was `sent`."""

    def __init__(self, path: Path, shared: bool = False) -> None:
        self._shared, self._name = shared, f"the site memory in {path}"
        self.version = 0  # rises whenever `learn` changes a sample
        options = rocksdb_options(cache_mib=2, write_buffer_mib=2, open_files=128)
        with disk_errors(self._name):
            path.mkdir(parents=True, exist_ok=True)
            self._db = rocksdict.Rdict(str(path), options)

    def close(self) -> None:
        with disk_errors(self._name):
            self._db.close()

    def is_the_sites(self, trait: str) -> bool:
        return self._get(_SITE + trait.encode()) is not None

    def site_traits(self) -> Iterator[str]:
        return (key.decode() for key, _ in self._items(_SITE))

    def learn(self, page_id: str, lines: Mapping[bytes, bytes | None]) -> None:
        """A page's line for each of these samples. None: it leaves that one."""
        own, writes = page_id[:PAGE_CHARS].encode(), dict[bytes, bytes | None]()
        for name, new in lines.items():
            before = self._lines(name)
            others = [line for line in before if page_of(line) != own]
            after = sorted([*others, new] if new else others)[: sample.SIZE]
            if after != before:
                writes |= self._replaced(name, after)
            if after != before and self._shared:
                writes |= {_UNSENT + name + page_of(line): b"" for line in {*before} - {*after}}
                writes |= {_UNSENT + name + page_of(line): line for line in {*after} - {*before}}
        self._write(writes)
        self.version += bool(writes)

    def mark_changed(self, traits: Iterable[str]) -> None:
        self._write({_CHANGED + each.encode(): _new_mark() for each in traits})

    def changed(self, count: int) -> dict[bytes, bytes]:
        """Traits, each with its mark."""
        return dict(itertools.islice(self._items(_CHANGED), count))

    def corrected(self, marks: Mapping[bytes, bytes]) -> None:
        self._delete_if_same(_CHANGED, marks)

    def unsent(self, count: int) -> dict[bytes, bytes]:
        return dict(itertools.islice(self._items(_UNSENT), count))

    def sent(self, lines: Mapping[bytes, bytes]) -> None:
        self._delete_if_same(_UNSENT, lines)

    def apply(self, sent: Iterable[tuple[bytes, bytes | None]], bookmark: bytes) -> None:
        """Take in what anyone has sent. An unsent line of ours stays, as it will come later."""
        samples: dict[bytes, dict[bytes, bytes | None]] = {}
        for key, line in sent:
            if self._get(_UNSENT + key) is None:
                samples.setdefault(key[:TRAIT_CHARS], {})[key[TRAIT_CHARS:]] = line
        writes: dict[bytes, bytes | None] = {_BOOKMARK: bookmark}
        for name, news in samples.items():
            before = self._lines(name)
            kept = (line for line in before if page_of(line) not in news)
            if (after := sorted([*kept, *filter(None, news.values())])) != before:
                writes |= self._replaced(name, after)
        self._write(writes)

    @property
    def bookmark(self) -> bytes | None:
        return self._get(_BOOKMARK)

    def send_again(self) -> Iterator[None]:
        """Mark every line as unsent. It yields after each sample."""
        for name, lines in self._items(_SAMPLE):
            self._write({_UNSENT + name + page_of(line): line for line in lines.splitlines()})
            yield

    def clear(self) -> None:
        """All but the unsent lines."""
        self._write({_BOOKMARK: None})
        with disk_errors(self._name):
            for prefix in (_SAMPLE, _TRAITS, _SITE):
                self._db.delete_range(prefix, prefix + b"\xff")

    def _lines(self, name: bytes) -> list[bytes]:
        return (self._get(_SAMPLE + name) or b"").splitlines()

    def _replaced(self, name: bytes, lines: list[bytes]) -> dict[bytes, bytes | None]:
        writes: dict[bytes, bytes | None] = {_SAMPLE + name: b"\n".join(lines) or None}
        before = set((self._get(_TRAITS + name) or b"").split())
        after = {each.encode() for each in sample.site_traits(lines)}
        for each in before ^ after:
            writes[_TRAITS + name] = b" ".join(after) or None
            writes[_SITE + each] = b"" if each in after else None
            writes[_CHANGED + each] = _new_mark()
        return writes

    def _delete_if_same(self, prefix: bytes, done: Mapping[bytes, bytes]) -> None:
        """What has changed again meanwhile is still to do."""
        self._write({prefix + key: None for key in done if self._get(prefix + key) == done[key]})

    def _get(self, key: bytes) -> bytes | None:
        with disk_errors(self._name):
            return cast(bytes | None, self._db.get(key))

    def _items(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        with disk_errors(self._name):
            for key, value in cast(Iterator[tuple[bytes, bytes]], self._db.items(from_key=prefix)):
                if not key.startswith(prefix):
                    return
                yield key.removeprefix(prefix), value

    def _write(self, values: Mapping[bytes, bytes | None]) -> None:
        if not values:
            return
        batch = rocksdict.WriteBatch(raw_mode=True)
        for key, value in values.items():
            batch.delete(key) if value is None else batch.put(key, value)
        with disk_errors(self._name):
            self._db.write(batch)


def _new_mark() -> bytes:
    return os.urandom(8)

"""Keeps the pictures of the files being read on disk, until the command ends."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xxhash

from pagecover.errors import Unavailable
from pagecover.images.archives import LOCAL

_BATCH = 1000


class Database:
    """A temporary one, for several threads. The system frees it even after a crash."""

    def __init__(self, schema: str) -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._connection.executescript(f"PRAGMA journal_mode = OFF; {schema}")

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._in_use():
            return self._connection.execute(statement, values).fetchall()

    def rows(self, query: str, *values: object) -> Iterator[Any]:
        """For more rows than fit in memory."""
        with self._in_use():
            cursor = self._connection.execute(query, values)
        while True:
            with self._in_use():
                batch = cursor.fetchmany(_BATCH)
            if not batch:
                return
            yield from batch

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextlib.contextmanager
    def _in_use(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise no_room(error) from None


def no_room(cause: object) -> Unavailable:
    return Unavailable(f"cannot use a temporary file ({cause}): set TMPDIR to a disk with room")


def local_prefix(*identity: object) -> str:
    """An archive's name. Records keep it, so the same files get the same one in every run."""
    return LOCAL + xxhash.xxh3_128_hexdigest(ascii(identity).encode())


class ScratchArchives:
    """The `LocalArchives` of one command. Only what was added can be found: no address of a
    page's is ever turned into a path.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._database = Database(
            """PRAGMA page_size = 32768;
            CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB);
            CREATE TABLE objects (
                prefix TEXT, name TEXT, digest TEXT, path BLOB, PRIMARY KEY (prefix, name)
            ) WITHOUT ROWID"""
        )

    def close(self) -> None:
        self._database.close()

    def keep(self, data: bytes) -> str:
        """Returns the digest by which to `add` it, or to ask for the `blob`."""
        digest = xxhash.xxh3_128_hexdigest(data)
        self._database.run("INSERT OR IGNORE INTO blobs VALUES (?, ?)", digest, data)
        return digest

    def blob(self, digest: str) -> bytes:
        return bytes(self._database.run("SELECT data FROM blobs WHERE digest = ?", digest)[0][0])

    def add(self, prefix: str, name: str, content: str | Path) -> None:
        """`content` is a digest from `keep`, or a file, which is not copied."""
        digest, path = (content, None) if isinstance(content, str) else (None, bytes(content))
        statement = "INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?)"
        self._database.run(statement, prefix, name, digest, path)

    def names(self, prefix: str) -> Iterator[str]:
        rows = self._database.rows("SELECT name FROM objects WHERE prefix = ?", prefix)
        return (name for (name,) in rows)

    def get(self, prefix: str, name: str) -> bytes | None:
        query = "SELECT digest, path FROM objects WHERE prefix = ? AND name = ?"
        for digest, path in self._database.run(query, prefix, name):
            if digest:
                return self.blob(digest)
            with contextlib.suppress(OSError):  # it has gone since, or is now a link
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with os.fdopen(os.open(path, flags), "rb") as file:
                    return file.read(self._max_bytes + 1)
        return None

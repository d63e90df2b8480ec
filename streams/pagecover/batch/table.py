"""The records of one work directory, in RocksDB."""

import asyncio
import itertools
import re
import secrets
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Self

import rocksdict

from pagecover.errors import ConfigError, disk_errors
from pagecover.record import Record, from_row, to_row
from pagecover.sites.corrections import TRAITS
from pagecover.sites.memory import SiteMemory
from pagecover.table.listing import LISTING
from pagecover.table.options import rocksdb_options
from pagecover.table.store import Index, RowStore

_PREFIX_KEY = b"prefix"
_ROWS_A_TURN = 100
_LOCKED = re.compile("While lock file|lock hold by")
_IN_USE = "another run is using it: stop that first, as only export works beside it"


class Table:
    """One that is `read_only` takes no lock, and has the rows as they were when it was opened."""

    def __init__(self, work_dir: Path, read_only: bool = False) -> None:
        self.work_dir, self._path = work_dir, work_dir / "records"
        # A reader opens every file at once, since the writer may delete any of them later.
        open_files = -1 if read_only else 512
        options = rocksdb_options(cache_mib=32, write_buffer_mib=16, open_files=open_files)
        try:
            work_dir.mkdir(parents=True, exist_ok=True)
            self._db = (_snapshot if read_only else rocksdict.Rdict)(str(self._path), options)
            self.rows = RowStore(self._db, [LISTING, TRAITS])
        except Exception as error:  # rocksdict has no type of its own
            cause = _IN_USE if _LOCKED.search(str(error)) else error
            raise ConfigError(f"--work-dir {work_dir}: {cause}") from None
        self.sites = None if read_only else SiteMemory(work_dir / "sites")

    @classmethod
    def existing(cls, work_dir: Path, read_only: bool = False) -> Self:
        if not (work_dir / "records").is_dir():
            raise ConfigError(
                f"--work-dir: enrich has not used {work_dir}; for the workers, leave it out"
            )
        return cls(work_dir, read_only)

    def close(self) -> None:
        if self.sites:
            self.sites.close()
        with disk_errors(str(self._path)):
            self._db.close()

    def prefix(self) -> str:
        """Starts the keys of this work directory's objects, and of no other's."""
        with disk_errors(str(self._path)):
            prefix = self._db.get(_PREFIX_KEY) or f"enrich-{secrets.token_hex(8)}".encode()
            self._db[_PREFIX_KEY] = prefix
        return prefix.decode()

    def get(self, page_id: str) -> Record | None:
        with disk_errors(str(self._path)):
            row = self.rows.get(bytes.fromhex(page_id))
        return from_row(row) if row else None

    def put(self, page_id: str, record: Record) -> None:
        row = to_row(record)
        with disk_errors(str(self._path)):
            self.rows.write({bytes.fromhex(page_id): row})

    async def build(self, index: Index) -> None:
        with disk_errors(str(self._path)):
            await self.rows.build(index)

    def compact(self) -> None:
        """Until then, rows that have been replaced are still in the files."""
        with disk_errors(str(self._path)):
            self._db.compact_range(None, None)

    def records(self) -> Iterator[Record]:
        return (from_row(row) for _, row in self.rows)

    async def scan(self) -> AsyncIterator[tuple[str, Record]]:
        """Each id and record, as they were when this began. Other tasks get their turns."""
        rows = iter(self.rows)
        while some := list(itertools.islice(rows, _ROWS_A_TURN)):
            for found in [(key.hex(), from_row(row)) for key, row in some]:
                yield found
            await asyncio.sleep(0)


def _snapshot(path: str, options: rocksdict.Options) -> rocksdict.Rdict:
    """Opens again if the writer deleted a file meanwhile, since its rows may have been missed."""
    folder, access = Path(path), rocksdict.AccessType.read_only(error_if_log_file_exist=False)
    while True:
        files = set(folder.iterdir())
        try:
            db = rocksdict.Rdict(path, options, access_type=access)
        except Exception:
            if files <= set(folder.iterdir()):
                raise
        else:
            if files <= set(folder.iterdir()):
                return db
            db.close()

"""Reads records whose header names are not UTF-8. It uses aiokafka's private parts.

Brokers take such a record, but aiokafka fails at it on every fetch, and its partition would stop.
"""

from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record import default_records, memory_records


class _Lenient(bytes):
    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return _Lenient(found) if isinstance(key, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Batch(default_records._DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytes

    def __iter__(self) -> Any:
        self._maybe_uncompress()
        self._buffer = _Lenient(self._buffer)
        return self


def read_leniently() -> None:
    """For the rest of this process. That reader is in Python, and slower."""
    vars(fetcher)["MemoryRecords"] = memory_records._MemoryRecordsPy
    vars(memory_records)["DefaultRecordBatch"] = _Batch

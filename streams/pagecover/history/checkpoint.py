"""A partition's checkpoint, and the marker that it names."""

import secrets

from aiokafka import AIOKafkaConsumer, TopicPartition
from pydantic import BaseModel

from pagecover.kafka.reading import record_at

# A marker's value is empty. Earlier releases take that for a deleted row, and compaction keeps it.
MARKER_PREFIX = b"marker/"


class Marker(BaseModel, frozen=True):
    """Every row of the partition was in the changelog when this record was written."""

    key: bytes
    offset: int
    log_start: int  # the partition's first offset at that time


class Checkpoint(BaseModel, frozen=True):
    # Tells this table from those of other deployments.
    table_id: str
    # The disk that served the partition last, and so has all its rows. None: there is none.
    disk_id: str | None = None
    # None: the changelog is known to lack rows.
    marker: Marker | None = None

    async def holds(self, reader: AIOKafkaConsumer, tp: TopicPartition, offsets: range) -> bool:
        """Is the changelog, which has these offsets now, the one that this describes, and whole?"""
        marker = self.marker
        if not marker or marker.offset not in offsets or offsets.start > marker.log_start:
            return False
        record = await record_at(reader, tp, marker.offset)
        return bool(record and record.key == marker.key)


def new_id() -> str:
    return secrets.token_hex(8)


def new_marker_key() -> bytes:
    return MARKER_PREFIX + new_id().encode()


def is_marker(key: bytes | None) -> bool:
    return bool(key and key.startswith(MARKER_PREFIX))


async def offsets_of(
    reader: AIOKafkaConsumer, tps: list[TopicPartition]
) -> dict[TopicPartition, range]:
    starts, ends = await reader.beginning_offsets(tps), await reader.end_offsets(tps)
    return {tp: range(starts[tp], ends[tp]) for tp in tps}

"""Brings one partition's disk and changelog into step, whichever of them lacks rows.

1. If the changelog is not the one that the disk's bookmark is in, it is read from its start.
2. The rows that it then proves to lack are written to it again.
3. If it is known to be whole, a new checkpoint says so, and names this disk.

After a loss, only the disk that the checkpoint names can make the changelog whole. Any other may
have missed rows. A crash between two steps leaves a checkpoint that does not hold.
"""

import asyncio
import itertools
from collections.abc import Iterable
from functools import partial

import structlog
from aiokafka import AIOKafkaConsumer, TopicPartition

from pagecover.errors import ConfigError, Unavailable
from pagecover.history.checkpoint import Checkpoint, Marker, new_id, new_marker_key, offsets_of
from pagecover.history.store import CheckpointStore
from pagecover.kafka.reading import record_at
from pagecover.worker.producer import AckedProducer, retry_forever
from pagecover.worker.replica import Replica

_SENT_AT_ONCE = 500

log = structlog.get_logger(__name__)


class Changelog:
    """Partitions share the reader, so each leaves it paused."""

    def __init__(
        self,
        tp: TopicPartition,
        replica: Replica,
        reader: AIOKafkaConsumer,
        producer: AckedProducer,
        checkpoints: CheckpointStore | None,
    ) -> None:
        self.tp, self.replica = tp, replica
        self.records_read = self.rows_sent = 0
        self._reader, self._producer, self._checkpoints = reader, producer, checkpoints
        self._live = False
        self._checkpointed = False

    async def send(self, key: bytes, value: bytes | None) -> None:
        await self._producer.send(self.tp.topic, key, value, self.tp.partition)

    async def sync(self, *, owned: bool, lost: bool = False) -> None:
        """`lost`: there are signs of an earlier changelog, even if there is no checkpoint."""
        # In this order, so that a checkpoint's marker lies within the offsets.
        checkpoint = None if self._checkpointed else await self._checkpoint()
        offsets = await self._offsets()
        self._reader.resume(self.tp)
        try:
            follows = await self._follows(offsets)
            if not self._checkpointed:
                await self._reconcile(checkpoint, offsets, follows, owned, lost)
            elif follows:
                await self._read(offsets)
                await self._send_rows(self._take_overtaken())
            else:
                self._checkpointed = False
                await self.sync(owned=owned)
        finally:
            self._reader.pause(self.tp)
        self._live = True

    async def _reconcile(
        self, checkpoint: Checkpoint | None, offsets: range, follows: bool, owned: bool, lost: bool
    ) -> None:
        """Steps 1 to 3. `follows`: the disk's bookmark is in this changelog."""
        replica = self.replica
        whole = bool(checkpoint and await checkpoint.holds(self._reader, self.tp, offsets))
        served_last = bool(checkpoint and checkpoint.disk_id == replica.disk_id)
        if whole and not (owned or served_last):
            return  # it needs none of this disk's rows
        if checkpoint and whole and not follows:
            self._refuse_another_table(checkpoint)
        await replica.mend_index()
        if rewinds := not follows or (served_last and not whole):
            await replica.rewind(offsets.start)
        await self._read(offsets)
        # While pages are handled, an unseen row may only be newer than `offsets`.
        lacks_rows = (rewinds or not self._live) and any(replica.unseen())

        if not checkpoint:  # a first start, or one after an upgrade or on an emptied store
            whole = not (lost or lacks_rows or offsets.start)
        table_id = checkpoint.table_id if checkpoint else replica.table_id or new_id()
        replica.table_id = table_id
        # Record a loss before mending it, or a crash would leave it looking whole.
        if not checkpoint and not whole:
            await self._save(Checkpoint(table_id=table_id), replace=False)
        elif checkpoint and whole and lacks_rows:
            whole = False
            await self._save(checkpoint.model_copy(update={"marker": None}), replace=True)

        if lacks_rows:
            log.warning("the changelog lacks rows: writing them again", partition=self.tp.partition)
            await self._send_rows(replica.unseen())
        await self._send_rows(self._take_overtaken())

        mended, taken_over = served_last and not whole, owned and whole and not served_last
        if mended or taken_over:
            marker = await self._mark(offsets.start)
            new = Checkpoint(table_id=table_id, disk_id=replica.disk_id, marker=marker)
            await self._save(new, replace=bool(checkpoint))
        self._checkpointed = served_last or whole or not self._checkpoints

    def _refuse_another_table(self, checkpoint: Checkpoint) -> None:
        if self.replica.table_id not in (None, checkpoint.table_id) and any(self.replica.keys()):
            raise ConfigError(
                f"--work-dir: it holds another deployment's table, not that of {self.tp.topic}: "
                "check kafka.brokers and objectStore, or give this worker an empty directory"
            )

    async def _follows(self, offsets: range) -> bool:
        """Does the changelog still have the last record that the disk took in, and its start?"""
        mark = self.replica.bookmark
        if not mark:
            return self._live  # the changelog was empty at the last sync
        if mark.offset not in offsets or offsets.start > mark.log_start:
            return False
        record = await record_at(self._reader, self.tp, mark.offset)
        return bool(record and record.timestamp == mark.timestamp)

    async def _read(self, offsets: range) -> None:
        mark, end = self.replica.bookmark, offsets.stop
        self._reader.seek(self.tp, mark.offset + 1 if mark else offsets.start)
        while await self._reader.position(self.tp) < end:
            batches = await self._reader.getmany(self.tp, timeout_ms=200, max_records=2000)
            if records := batches.get(self.tp):
                self.replica.apply(records, self._live)
                self.records_read += len(records)
            elif (await self._offsets()).stop < end:
                if self._checkpointed:
                    return  # the next sync finds that the bookmark is gone
                raise Unavailable(f"the topic {self.tp.topic} has lost records while it was read")

    async def _send_rows(self, keys: Iterable[bytes]) -> None:
        async def send_row(key: bytes) -> None:
            await self.send(key, self.replica.get(key))

        rest = iter(keys)
        while batch := list(itertools.islice(rest, _SENT_AT_ONCE)):
            await asyncio.gather(*map(send_row, batch))
            self.rows_sent += len(batch)

    def _take_overtaken(self) -> set[bytes]:
        keys, self.replica.overtaken = self.replica.overtaken, set()
        return keys

    async def _mark(self, log_start: int) -> Marker | None:
        if not self._checkpoints:
            return None
        await self.send(key := new_marker_key(), b"")
        await self._read(await self._offsets())
        offset = self.replica.markers.get(key)
        return None if offset is None else Marker(key=key, offset=offset, log_start=log_start)

    async def _offsets(self) -> range:
        return (await retry_forever(partial(offsets_of, self._reader, [self.tp])))[self.tp]

    async def _checkpoint(self) -> Checkpoint | None:
        return await self._checkpoints.get(self.tp.partition) if self._checkpoints else None

    async def _save(self, checkpoint: Checkpoint, *, replace: bool) -> None:
        if self._checkpoints:
            await self._checkpoints.put(self.tp.partition, checkpoint, replace=replace)

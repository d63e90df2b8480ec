"""This worker's share of the table: rows on disk, and the changelog that they are a copy of."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from rocksdict import Rdict

from pagecover.errors import Unavailable
from pagecover.record import Record, from_row
from pagecover.table.retry_index import RetryIndex
from pagecover.table.store import RowStore
from pagecover.worker import metrics
from pagecover.worker.producer import AckedProducer, retry_forever
from pagecover.worker.reader import record_at

# The offset and timestamp of the last changelog record that the disk has taken in.
BOOKMARK = b"bookmark"
# The same, written only by releases that keep the retry index. If they differ, it is made again.
INDEXED = b"indexed"

log = structlog.get_logger(__name__)


class Table:
    """The changelog is read at the start, and on from there for as long as the share is ours.

    A worker that was frozen can still land an old row in it after the new owner's newer one.
    So the later document wins wherever it stands, and is written again before compaction drops it.
    """

    def __init__(
        self,
        changelogs: Collection[TopicPartition],
        database: Callable[[int], Rdict],
        reader: AIOKafkaConsumer,
        producer: AckedProducer,
    ) -> None:
        self._changelogs = {tp.partition: tp for tp in changelogs}
        self._database = database
        self._stores: dict[int, RowStore] = {}
        self._reader = reader
        self._producer = producer
        self._overtaken: dict[bytes, int] = {}
        self._live = False
        self.records_read = 0

    def __contains__(self, partition: int) -> bool:
        return partition in self._changelogs

    def get(self, partition: int, page_id: str) -> Record | None:
        with self._disk(partition) as store:
            row = store.get(page_id.encode())
        return from_row(row) if row else None

    def retry_indexes(self) -> dict[int, RetryIndex]:
        """By partition. Ask once the table has recovered."""
        return {partition: store.retries for partition, store in self._stores.items()}

    def owed(self, state: str) -> int:
        return sum(store.retries.counts[state] for store in self._stores.values())

    async def put(self, partition: int, page_id: str, row: bytes) -> None:
        """The changelog first, so that the disk never holds what another worker cannot learn."""
        key = page_id.encode()
        await self._producer.send(self._changelogs[partition].topic, key, row, partition)
        with self._disk(partition) as store:
            store.write({key: row})

    async def recover(self) -> None:
        if self._changelogs:
            self._reader.assign(list(self._changelogs.values()))
            ends = await self._ends()
            for tp, end in ends.items():
                await self._open(tp, end)
            await self.catch_up()
        self._live = True

    async def catch_up(self) -> None:
        if not self._changelogs:
            return
        ends = await self._ends()
        try:
            while behind := [tp for tp in ends if await self._reader.position(tp) < ends[tp]]:
                self._reader.resume(*behind)
                batches = await self._reader.getmany(*behind, timeout_ms=200, max_records=2000)
                for tp, records in batches.items():
                    self._apply(tp.partition, records)
        finally:
            self._reader.pause(*ends)
        while self._overtaken:
            key, partition = self._overtaken.popitem()
            row = self._stores[partition].get(key)
            await self._producer.send(self._changelogs[partition].topic, key, row, partition)

    @contextmanager
    def _disk(self, partition: int) -> Iterator[RowStore]:
        try:
            if partition not in self._stores:
                self._stores[partition] = RowStore(self._database(partition))
            yield self._stores[partition]
        except Exception as error:  # RocksDB's have no type of their own
            raise Unavailable(f"the table in the work directory has failed: {error}") from None

    async def _ends(self) -> dict[TopicPartition, int]:
        tps = list(self._changelogs.values())
        return dict(await retry_forever(partial(self._reader.end_offsets, tps)))

    async def _open(self, tp: TopicPartition, end: int) -> None:
        """Go on from the bookmark, unless the disk is a copy of some other changelog."""
        with self._disk(tp.partition) as store:
            bookmark = store.get(BOOKMARK)
            if bookmark != store.get(INDEXED):
                await store.reindex()
                store.write({INDEXED: bookmark})
        offset, timestamp = map(int, (bookmark or b"-1 0").split())
        if 0 <= offset < end:
            record = await record_at(self._reader, tp, offset)  # None once it is compacted
            if not record or record.timestamp == timestamp:
                self._reader.seek(tp, offset + 1)
                return
        if offset >= 0:
            log.warning("the disk does not match the changelog: rebuilding", partition=tp.partition)
        store.clear()
        await self._reader.seek_to_beginning(tp)

    def _apply(self, partition: int, records: list[ConsumerRecord]) -> None:
        store = self._stores[partition]
        rows: dict[bytes, bytes | None] = {}
        for record in records:
            key, row = record.key, record.value
            held = rows[key] if key in rows else store.get(key)
            if held and row and row != held and self._keeps(held, row):
                self._overtaken[key] = partition
                continue
            self._overtaken.pop(key, None)
            if row != held:
                rows[key] = row
        bookmark = b"%d %d" % (records[-1].offset, records[-1].timestamp)
        with self._disk(partition):
            store.write(rows | {BOOKMARK: bookmark, INDEXED: bookmark})
        self.records_read += len(records)
        metrics.RECOVERED_ROWS.inc(len(rows))

    def _keeps(self, held: bytes, row: bytes) -> bool:
        """Of two rows of one document the log's last wins, except over what we wrote ourselves."""
        ours, theirs = from_row(held).order, from_row(row).order
        return ours > theirs or (ours == theirs and self._live)

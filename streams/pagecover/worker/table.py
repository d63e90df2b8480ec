"""This worker's share of the table: rows on disk, and the changelog that they are a copy of."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition
from rocksdict import Rdict

from pagecover import kafka
from pagecover.config.kafka import KafkaSettings
from pagecover.errors import disk_errors
from pagecover.history.store import CheckpointStore
from pagecover.record import Record, from_row
from pagecover.table.store import Index, RowStore
from pagecover.worker.changelog import Changelog
from pagecover.worker.producer import AckedProducer, retry_forever
from pagecover.worker.replica import Replica


class Table:
    """The changelog is read at the start, and on from there for as long as the share is ours.

    A worker that was frozen can still land an old row in it after the new owner's newer one.
    So the later document wins wherever it stands, and is written again before compaction drops it.
    """

    def __init__(
        self,
        settings: KafkaSettings,
        owned: Collection[int],
        database: Callable[[int], Rdict],
        on_disk: Callable[[int], bool],
        reader: AIOKafkaConsumer,
        producer: AckedProducer,
        checkpoints: CheckpointStore | None,
        indexes: Sequence[Index] = (),
    ) -> None:
        topic = kafka.changelog_topic(settings)
        self._all = [TopicPartition(topic, number) for number in range(settings.state_partitions)]
        self._owned, self._database, self._on_disk = owned, database, on_disk
        self._reader, self._producer, self._checkpoints = reader, producer, checkpoints
        self._indexes = indexes
        self._changelogs: dict[int, Changelog] = {}

    def __contains__(self, partition: int) -> bool:
        return partition in self._owned

    @property
    def records_read(self) -> int:
        return sum(changelog.records_read for changelog in self._changelogs.values())

    @property
    def rows_sent_again(self) -> int:
        return sum(changelog.rows_sent for changelog in self._changelogs.values())

    @property
    def rows_mended(self) -> int:
        return sum(changelog.replica.rows.rows_mended for changelog in self._changelogs.values())

    def get(self, partition: int, page_id: str) -> Record | None:
        row = self._changelogs[partition].replica.get(page_id.encode())
        return from_row(row) if row else None

    @property
    def stores(self) -> dict[int, RowStore]:
        """By partition. Ask once the table has recovered."""
        changelogs = self._changelogs.items()
        return {number: log.replica.rows for number, log in changelogs if number in self}

    def owed(self, state: str) -> int:
        return sum(rows.retries.counts[state] for rows in self.stores.values())

    async def put(self, partition: int, page_id: str, row: bytes) -> None:
        """The changelog first, so that the disk never holds what another worker cannot learn."""
        changelog, key = self._changelogs[partition], page_id.encode()
        await changelog.send(key, row)
        changelog.replica.put(key, row)

    async def recover(self) -> None:
        """Partitions that we owned earlier count too: this disk may have their only copy."""
        self._reader.assign(self._all)
        self._reader.pause(*self._all)
        lost = await self._follows_a_loss()
        for tp in self._all:
            if tp.partition in self or self._on_disk(tp.partition):
                with disk_errors():
                    replica = Replica(self._database(tp.partition), self._indexes)
                changelog = Changelog(tp, replica, self._reader, self._producer, self._checkpoints)
                self._changelogs[tp.partition] = changelog
                await changelog.sync(owned=tp.partition in self, lost=lost)

    async def build_indexes(self) -> None:
        with disk_errors():
            for rows in self.stores.values():
                await rows.build(*self._indexes)

    async def catch_up(self) -> None:
        for partition in self._owned:
            await self._changelogs[partition].sync(owned=True)

    async def _follows_a_loss(self) -> bool:
        """Images beside an empty changelog show that there was an earlier one."""

        async def is_empty() -> bool:
            ends = await retry_forever(partial(self._reader.end_offsets, self._all))
            return not any(ends.values())

        if not (self._checkpoints and await is_empty() and await self._checkpoints.has_images()):
            return False
        return await is_empty()  # or another worker has just begun, and those images are its own

"""Which fetched records have no outcome yet, and so which offsets may be committed."""

from collections.abc import Mapping

from aiokafka import TopicPartition

from pagecover.config.limits import Limits


class OffsetTracker:
    """Records are entered where they are fetched, so that nothing after that can lose one."""

    def __init__(self, positions: Mapping[TopicPartition, int], limits: Limits) -> None:
        # The next offset to fetch. It also passes gaps, transaction markers and aborted records.
        self.positions = dict(positions)
        # By offset, in the order fetched, the bytes that each open record still holds.
        self._open: dict[TopicPartition, dict[int, int]] = {tp: {} for tp in positions}
        self._limits = limits
        self.pages = 0
        self.bytes = 0

    def room(self) -> tuple[int, int]:
        """How many more records, and bytes, may be fetched."""
        return self._limits.pages_in_flight - self.pages, self._limits.bytes_in_flight - self.bytes

    def load(self) -> float:
        """The share of the tighter limit that is in use."""
        limits = self._limits
        return max(self.pages / limits.pages_in_flight, self.bytes / limits.bytes_in_flight)

    def open(self, tp: TopicPartition, offset: int, size: int) -> None:
        self._open[tp][offset] = size
        self.pages += 1
        self.bytes += size

    def release_bytes(self, tp: TopicPartition, offset: int) -> None:
        """The record's bytes have been dropped, though it is still open."""
        self.bytes -= self._open[tp][offset]
        self._open[tp][offset] = 0

    def close(self, tp: TopicPartition, offset: int) -> None:
        self.bytes -= self._open[tp].pop(offset)
        self.pages -= 1

    def oldest(self) -> dict[TopicPartition, int]:
        """The first open record of each partition that has one."""
        return {tp: next(iter(offsets)) for tp, offsets in self._open.items() if offsets}

    def settled(self) -> dict[TopicPartition, int]:
        """For each partition, the offset before which every record is closed."""
        return self.positions | self.oldest()

    def lag(self, ends: Mapping[TopicPartition, int]) -> dict[TopicPartition, int]:
        return {
            tp: max(0, end - self.positions[tp]) + len(self._open[tp]) for tp, end in ends.items()
        }

"""One input record, and where it first came in."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from aiokafka import TopicPartition

Headers = list[tuple[str, bytes]]


class Origin(NamedTuple):
    """A record's place in the input topic. A forwarded record carries it in its headers."""

    topic: str
    partition: int
    offset: int
    timestamp: int

    def to_headers(self) -> Headers:
        return [(name, str(value).encode()) for name, value in zip(self._fields, self, strict=True)]

    @classmethod
    def from_headers(cls, headers: Headers) -> Self:
        found = dict(headers)
        topic, partition, offset, timestamp = (found[name] for name in cls._fields)
        return cls(topic.decode(), int(partition), int(offset), int(timestamp))


@dataclass(slots=True)
class InputRecord:
    tp: TopicPartition
    offset: int
    origin: Origin
    key: bytes | None
    value: bytes | None
    # Once the page has been read, `value` is dropped: downloads can take long.
    dropped: bool = False

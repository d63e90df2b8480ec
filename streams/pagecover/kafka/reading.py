"""Reads one record by its offset."""

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition


async def record_at(
    reader: AIOKafkaConsumer, tp: TopicPartition, offset: int
) -> ConsumerRecord | None:
    """`offset` must lie before the partition's end."""
    reader.seek(tp, offset)
    while await reader.position(tp) <= offset:
        for record in (await reader.getmany(tp, timeout_ms=500, max_records=1)).get(tp, ()):
            return record if record.offset == offset else None
    return None

"""The worker's half of being safe beside `prune`; `prune/sweep.py` has the other."""

import time

from pagecover.record import Record
from pagecover.storage.objects import CONFIRM_SECONDS, ObjectStore


async def objects_exist(
    objects: ObjectStore, record: Record, last: Record | None, began: float
) -> bool:
    """Ask once Kafka has acked `record`, which was made from `last` at the monotonic time `began`.

    The store is not asked for an object that was seen, or named by `last`, just now.
    """
    just_named = last.object_keys if last and time.monotonic() - began < CONFIRM_SECONDS else set()
    for key in record.object_keys - just_named:
        if not (objects.just_seen(key) or await objects.has(key)):
            return False
    return True


def unconfirmed(record: Record) -> Record:
    """With no note of the store that its objects were seen in, so that a refresh looks for them."""
    assert record.image.stored
    stored = record.image.stored.model_copy(update={"store_id": None})
    return record.model_copy(update={"image": record.image.model_copy(update={"stored": stored})})

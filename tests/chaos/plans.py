"""Which faults a run causes, and on what cluster."""

from functools import partial
from typing import NamedTuple

from tests.chaos import brokers, faults, troubled
from tests.support import rigged


class Plan(NamedTuple):
    # Each is a name and a function of the scene. A run shuffles them.
    faults: list
    brokers: int = 1
    # Whether the workers reach Kafka through a proxy, as resets need.
    proxied: bool = True
    # Whether the workers start as the last release.
    upgrades: bool = False


def named(fault, *args, **options):
    words = [fault.__name__, *map(str, args), *options]
    return " ".join(words), partial(fault, *args, **options)


def kill(step, lose_disk):
    name = f"kill -9 once {step}, {'losing' if lose_disk else 'keeping'} the disk"
    return name, partial(faults.kill_after, step, lose_disk)


SHORT = Plan(
    [
        *(kill(step, lose_disk=number % 2 == 1) for number, step in enumerate(rigged.STEPS)),
        named(faults.transactions),
        named(faults.freeze_after, "queued"),
        named(faults.add_partitions, 3),
        named(faults.store_full, 3),
        named(faults.outage, "kafka", 6, sigterm=True),
        named(faults.scale),
        named(brokers.reset_connections, 5),
    ]
)
FULL = Plan(
    [
        *(kill(step, lose_disk) for step in rigged.STEPS for lose_disk in (False, True) * 2),
        *(
            named(faults.freeze_after, step)
            for step in ("stored", "sent", "queued", "queued", "forwarded")
        ),
        *(
            named(fault)
            for fault in (faults.kill_all, faults.kill_while_recovering, faults.terminate) * 3
        ),
        *(named(fault) for fault in (faults.scale, faults.transactions) * 2),
        named(faults.add_partitions, 3),
        named(faults.add_partitions, 5),
        named(faults.outage, "kafka", 90),
        named(faults.outage, "kafka", 3),
        named(faults.outage, "kafka", 15, sigterm=True),
        named(faults.outage, "minio", 45),
        named(faults.outage, "minio", 3),
        named(faults.outage, "minio", 15, sigterm=True),
        named(faults.store_slow, 40),
        named(faults.store_full, 15),
        named(faults.store_refusing, 15),
        named(faults.store_refusing, 3),
        *[named(brokers.reset_connections, 10)] * 3,
        *(named(fault) for fault in (brokers.kill_leader, brokers.freeze_coordinator) * 2),
        named(brokers.rolling_restart),
        named(troubled.lose_disks_with_parked_pages),
    ],
    brokers=3,
    upgrades=True,
)
RESETS = Plan([named(brokers.reset_connections, 10)] * 20)
RESTARTS = Plan(
    [named(faults.outage, "kafka", 3), named(brokers.rolling_restart)] * 25, proxied=False
)

"""A client's access to topics, which it may have to create before any worker has started."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from aiokafka.errors import KafkaError

from pagecover import kafka
from pagecover.config import Config
from pagecover.errors import Unavailable
from pagecover.kafka import topics
from pagecover.kafka.topics import Topic, Wanted

# A client outlasts a broker's restart, but not an outage.
PATIENCE_SECONDS = 60


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise Unavailable(f"Kafka failed or refused: {error}") from None
    except TimeoutError:
        raise Unavailable(f"Kafka has not answered for {PATIENCE_SECONDS} s") from None


async def find(config: Config, *names: str) -> dict[str, Topic]:
    """Those of the topics that exist."""
    with translated():
        async with kafka.connected(config.kafka) as admin:
            return await topics.describe(admin, names)


async def ensure(
    config: Config, *names: str, extra: Mapping[str, Wanted] | None = None
) -> dict[str, Topic]:
    """Create the missing ones as a worker would, before a broker does so with its own defaults."""
    wanted = {**topics.wanted_topics(config), **(extra or {})}
    with translated():
        async with kafka.connected(config.kafka) as admin, asyncio.timeout(PATIENCE_SECONDS):
            return await topics.ensure(admin, config, {name: wanted[name] for name in names})

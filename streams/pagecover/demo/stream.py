"""The demo through Kafka, the object store and a worker, under names that nothing else uses."""

import asyncio
import contextlib
import json
import logging
import os
import secrets
import sys
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr

from pagecover import kafka
from pagecover.client import topics
from pagecover.client.outcomes import Outcomes
from pagecover.client.producer import Producer
from pagecover.client.topic_reader import TopicReader
from pagecover.config import Config
from pagecover.config.load import load_config
from pagecover.config.variables import PREFIX
from pagecover.demo.visits import SETTINGS
from pagecover.errors import ConfigError, PagecoverError, Unavailable
from pagecover.events.outcomes import Document, Outcome, Rendition, Skip
from pagecover.inputs.reader import read
from pagecover.inputs.sources import Sources, Tally
from pagecover.kafka.topics import wanted_topics
from pagecover.storage.s3 import S3Store
from pagecover.times import to_ms

_ANSWER_SECONDS = 120

log = logging.getLogger(__name__)


class Stream:
    def __init__(
        self,
        config: Config,
        store: S3Store,
        producer: Producer,
        outputs: TopicReader,
        worker: "_Worker",
    ) -> None:
        self._config, self._store, self._producer = config, store, producer
        self._outputs, self._worker = outputs, worker
        self._outcomes = Outcomes(config, (Document, Skip))

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, servers: Config, work_dir: Path) -> AsyncIterator[Self]:
        """Only the addresses and credentials of `servers` are used."""
        if not servers.object_store:
            raise ConfigError("--stream needs a --config with kafka.brokers and objectStore")
        file = work_dir / "pagecover.json"  # in a directory that only its owner can enter
        file.write_text(json.dumps(_settings(servers), default=_revealed))
        config = load_config([file], {})
        names = config.kafka.topics.documents, config.kafka.topics.skipped
        async with contextlib.AsyncExitStack() as opened:
            enter = opened.enter_async_context
            store = await enter(S3Store.open(servers.object_store, patient=False))
            found = await topics.ensure(config, *names)
            opened.push_async_callback(_clear_up, config, store)
            worker = await enter(_Worker.start(file))
            producer = await enter(Producer(config))
            yield cls(
                config,
                store,
                producer,
                await enter(TopicReader.open(config, found.values())),
                worker,
            )

    async def visit(self, sources: Sources) -> list[Outcome]:
        """Every page is published, so that the worker's gate is what holds some back."""
        pages = [item.page() async for item in read(sources, self._config, Tally())]
        for page in pages:
            await self._producer.send(page)
        await self._producer.flush()
        awaited = {(page.id, page.fetched_ms) for page in pages}
        answers: list[Outcome] = []
        deadline = asyncio.get_running_loop().time() + _ANSWER_SECONDS
        while awaited:
            self._worker.check()
            if asyncio.get_running_loop().time() > deadline:
                raise Unavailable(f"the worker has not answered within {_ANSWER_SECONDS} s")
            await asyncio.sleep(0.1)
            async for records in self._outputs.to_end():
                for outcome in map(self._outcomes.read, records):
                    if isinstance(outcome, Document | Skip):
                        awaited -= {(outcome.id, to_ms(datetime.fromisoformat(outcome.fetched_at)))}
                        answers.append(outcome)
        return answers

    async def stored(self, rendition: Rendition) -> bytes:
        return await self._store.body(f"s3://{self._store.bucket}/{rendition.key}", rendition.bytes)


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process, log_file: Path) -> None:
        self._process, self._log_file = process, log_file

    @classmethod
    @contextlib.asynccontextmanager
    async def start(cls, config_file: Path) -> AsyncIterator[Self]:
        log_file = config_file.with_name("worker.log")
        # A variable would outrank the file, and could put this worker in a real group.
        environment = {k: v for k, v in os.environ.items() if not k.upper().startswith(PREFIX)}
        with log_file.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "pagecover", "worker", "--config", config_file),
                *("--work-dir", config_file.with_name("worker")),
                stdout=output,
                stderr=output,
                env=environment,
            )
        try:
            yield cls(process, log_file)
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.terminate()
            await process.wait()

    def check(self) -> None:
        if self._process.returncode is not None:
            last = self._log_file.read_text(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(f"the worker has stopped: {last.removeprefix('pagecover: ')}")


def _settings(servers: Config) -> dict[str, Any]:
    name = f"pagecover-demo-{secrets.token_hex(4)}"
    given = servers.model_dump(
        by_alias=True,
        exclude_defaults=True,
        include={
            "kafka": {"brokers", "tls", "sasl", "compression", "replication"},
            "object_store": True,
        },
        exclude={"object_store": {"public_read"}},  # it would leave a statement in the policy
    )
    own = {
        "appId": name,
        "statePartitions": 1,
        "topics": {key: f"{name}.{key}" for key in ("pages", "documents", "skipped", "deadLetter")},
    }
    return SETTINGS | given | {"kafka": given.get("kafka", {}) | own, "web": {"port": 0}}


def _revealed(value: object) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)


async def _clear_up(config: Config, store: S3Store) -> None:
    name = config.kafka.app_id

    def remove_objects() -> None:
        for found in store.client.list_objects(store.bucket, f"{name}/", recursive=True):
            store.client.remove_object(store.bucket, found.object_name)

    try:
        with topics.translated():
            async with kafka.connected(config.kafka) as admin:
                await admin.delete_topics(list(wanted_topics(config)))
        await store.call(remove_objects)
    except PagecoverError as error:
        log.warning("topics or objects that start with %s are left: %s", name, error)

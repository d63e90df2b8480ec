"""A worker's life, from start to exit."""

import asyncio
import fcntl
import logging
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path

import structlog
import uvloop
from aiokafka.errors import KafkaError

from pagecover import kafka, web
from pagecover.config import Config
from pagecover.errors import ConfigError, Unavailable
from pagecover.kafka.other_apps import warn_of_other_apps
from pagecover.pipeline import Pipeline
from pagecover.sites.memory import SiteMemory
from pagecover.worker.faust import hooks
from pagecover.worker.faust.app import Worker
from pagecover.worker.quarantine import quarantine
from pagecover.worker.reader import Readers
from pagecover.worker.watchdog import Watchdog

# After the drain: for the last commit, and for leaving the group.
EXIT_SECONDS = 15

log = structlog.get_logger(__name__)


def run(config: Config, work_dir: Path) -> None:
    """Work until SIGTERM or SIGINT. Raises `PagecoverError` when it cannot start or go on."""
    # In an outage it repeats each failure ten times a second. The watchdog reports outages.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    # Faust's services narrate their own starts and stops under the name of their module.
    logging.getLogger(hooks.__name__).setLevel(logging.WARNING)
    try:
        with _claim(work_dir), suppress(asyncio.CancelledError):
            uvloop.run(_run(config, work_dir))
    except KafkaError as error:
        raise Unavailable(f"Kafka refuses this worker: {error}") from None


async def _run(config: Config, work_dir: Path) -> None:
    if starting := asyncio.current_task():
        _on_signal(starting.cancel)  # as process 1, it would otherwise ignore SIGTERM
    url = web.advertised_url(config.web)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        prefix = config.kafka.app_id
        sites = SiteMemory(work_dir / "tables" / prefix / "sites", shared=True)
        stack.callback(sites.close)
        opening = Pipeline.open(config, work_dir, prefix=prefix, patient=True, sites=sites)
        pipeline = await enter(opening)
        admin = await enter(kafka.connected(config.kafka))
        changelog = (await kafka.provision(admin, config))[kafka.changelog_topic(config.kafka)]
        readers = await enter(Readers.open(config.kafka))
        # For records, for retries, and for previews.
        capacity = 2 * config.limits.pages_in_flight + config.web.previews_at_once
        guard = stack.enter_context(quarantine(work_dir / "crashes", capacity))
        worker = Worker(config, work_dir, url, pipeline, readers, guard, changelog.record_bytes)
        await enter(web.serve(worker))
        looking = asyncio.create_task(warn_of_other_apps(admin, config.kafka, worker.ready))
        stack.callback(looking.cancel)
        await _serve(worker, Watchdog(worker, admin, guard))
    if worker.failure:
        raise worker.failure


async def _serve(worker: Worker, watchdog: Watchdog) -> None:
    async def vital(work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except Exception as error:
            worker.fail(error)
        except asyncio.CancelledError:
            # A task that a library has cancelled passes that on to whoever asks for its result.
            if not worker.stopping.is_set():
                worker.fail(RuntimeError(f"{work.__qualname__} was cancelled"))
            raise

    _on_signal(worker.stopping.set)
    jobs = (worker.app.start, watchdog.watch, watchdog.probe, watchdog.trim)
    tasks = [asyncio.create_task(vital(job)) for job in jobs]
    await worker.stopping.wait()
    drain_seconds = worker.config.kafka.drain_seconds
    log.info("stopping", trouble=worker.trouble())
    _exit_after(drain_seconds + EXIT_SECONDS, worker)
    for task in tasks:
        task.cancel()
    if worker.assignment:
        await worker.assignment.end(drain_seconds)
    await worker.app.agents.stop()
    with suppress(TimeoutError):  # in an outage, the producer waits for what it has queued
        await asyncio.wait_for(worker.app.stop(), 5)


def _on_signal(stop: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)


def _exit_after(seconds: float, worker: Worker) -> None:
    """Clients do not close while Kafka is away. All that was not committed is handled again."""

    def leave() -> None:
        log.warning("exiting without a clean stop", trouble=worker.trouble())
        os._exit(3 if worker.failure else 0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()


@contextmanager
def _claim(work_dir: Path) -> Iterator[None]:
    try:
        work_dir.mkdir(parents=True, exist_ok=True)
        lock = (work_dir / "worker.lock").open("w")
    except OSError as error:
        raise ConfigError(f"--work-dir: cannot use {work_dir}: {error.strerror}") from None
    with lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise ConfigError(f"--work-dir: another worker is using {work_dir}") from None
        yield

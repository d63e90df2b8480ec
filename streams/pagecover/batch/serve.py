"""`serve`: the HTTP endpoints over a work directory, and its retries as they come due."""

import asyncio
import contextlib
import signal
from pathlib import Path

import structlog

from pagecover import web
from pagecover.batch.outputs import Outputs
from pagecover.batch.runner import Runner
from pagecover.batch.table import Table
from pagecover.batch.view import AnnouncedOutputs, WorkDirView
from pagecover.config import Config
from pagecover.table.listing import LISTING

log = structlog.get_logger(__name__)


async def serve(config: Config, work_dir: Path, outputs: Outputs) -> None:
    """Until SIGTERM or SIGINT. What is still owed then is in the table, for the next run."""
    running, announced = asyncio.current_task(), AnnouncedOutputs(outputs)
    assert running
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: running.cancelling() or running.cancel()
        )
    with contextlib.suppress(asyncio.CancelledError), contextlib.closing(Table(work_dir)) as table:
        opening = Runner.open(
            config, work_dir, table, announced, retried=("waiting", "failed"), patient=True
        )
        async with opening as runner, web.serve(view := WorkDirView(runner, announced)):
            building = asyncio.create_task(table.build(LISTING))
            try:
                await asyncio.gather(building, asyncio.shield(view.failure))
            finally:
                building.cancel()
                log.info("stopping")

"""`enrich`: reads the inputs, and fetches only what the work directory says is due."""

import contextlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pagecover import times, urls
from pagecover.batch.outputs import Outputs
from pagecover.batch.runner import Runner
from pagecover.batch.table import Table
from pagecover.config import Config
from pagecover.events.outcomes import Skip
from pagecover.inputs.reader import read
from pagecover.inputs.remembered import due_entries
from pagecover.inputs.scratch import ScratchArchives
from pagecover.inputs.sources import Sources, Tally
from pagecover.pipeline import Result
from pagecover.recrawl.advice import Advice, Question
from pagecover.table.retry_index import Owed


async def enrich(
    sources: Sources, config: Config, work_dir: Path, outputs: Outputs, tally: Tally
) -> None:
    # An earlier run's parked pages wait for their sites.
    retried: tuple[Owed, ...] = () if sources.offline else ("waiting",)
    with (
        contextlib.closing(Table(work_dir)) as table,
        contextlib.closing(ScratchArchives(config.limits.picture_bytes)) as archives,
    ):
        async with Runner.open(config, work_dir, table, outputs, retried) as runner:
            source = runner.pipeline.resources.archives
            source.local, source.offline = archives, sources.offline
            due = due_entries(table.scan(), sources.due, config, tally) if sources.due else None
            advise, robots = partial(_advise, runner, sources), runner.pipeline.resources.robots
            await runner.feed(read(sources, config, tally, advise, robots, due, archives))
    tally.left_out.pop("not due", None)  # `_advise` has made skips of them


async def _advise(runner: Runner, sources: Sources, questions: Sequence[Question]) -> list[Advice]:
    """A URL that is not due is not fetched, and gets its skip here."""
    answers = []
    for question in questions:
        async with runner.turns.of(page_id := urls.page_id(question.url)):
            last, now_ms = runner.table.get(page_id), times.now_ms()
        answers.append(said := runner.pipeline.advise(question.url, question.sitemap, last, now_ms))
        if not said.allows(sources.force):
            known = said.model_dump(include={"id", "url", "rule", "next_due_at"})
            skip = Skip(**known, fetched_at=times.rfc3339(now_ms), metadata={}, reason="not-due")
            await runner.receiver.result(Result(skip, None))
    return answers

"""A work directory with its pipeline open, and the commands that work on a collection."""

import contextlib
import json
from collections import namedtuple
from dataclasses import dataclass
from datetime import datetime

from pagecover import times
from pagecover.batch.runner import Runner
from pagecover.collection.commands import Commands, Counts
from pagecover.collection.work_dir import WorkDirCollection
from pagecover.inputs.item import Item
from pagecover.record.filter import Filter

Done = namedtuple("Done", "documents counts")


def index_of(documents):
    """The live documents by URL, as a consumer ends up with them."""
    ordered = sorted(
        documents, key=lambda d: (datetime.fromisoformat(d["fetched_at"]), d["revision"])
    )
    latest = {document["url"]: document for document in ordered}
    return {url: document for url, document in latest.items() if document["change"] != "gone"}


def keys(document):
    return [each["key"] for each in document["image"]["renditions"]] if document["image"] else []


async def command(collection, name, *urls, wanted=None, **options):
    """`name` is `export`, `forget` or an action."""
    documents = []

    async def write(lines):
        documents.extend(map(json.loads, lines.splitlines()))

    commands = Commands(collection.config, collection, urls, wanted or Filter(), write, Counts())
    if name == "export":
        await commands.export(options.get("due", False))
    elif name == "forget":
        await commands.forget(options.get("block", False))
    else:
        await commands.act(name, **options)
    return Done(documents, commands.counts)


@dataclass
class OpenWorkDir(WorkDirCollection):
    """Its commands share one pipeline, which is slow to start. Outcomes gather in `outcomes`."""

    outcomes: list

    @classmethod
    @contextlib.asynccontextmanager
    async def opened(cls, config, work_dir, table, outcomes):
        self = cls(config, work_dir, table, outcomes)
        async with Runner.open(config, work_dir, table, self) as self.runner:
            yield self

    async def apply(self, actions, on_outcome):
        async for action in actions:
            await on_outcome(await self._handle(action))

    async def ask(self, event):
        return json.loads((await self._handle(event)).to_json())

    async def has(self, key):
        return await self.runner.pipeline.objects.has(key)

    async def result(self, done, resumed=False):
        if done.outcome:
            self._last = done.outcome
            self.outcomes.append(json.loads(done.outcome.to_json()))

    async def dead_letter(self, item, error):
        raise AssertionError(error)

    async def _handle(self, event):
        async def items():
            yield Item(json.dumps(event).encode(), times.now_ms(), "test")

        await self.runner.feed(items())
        return self._last

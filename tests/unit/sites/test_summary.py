"""The summary of `enrich` counts a page once, however often site memory corrects it."""

import contextlib
import json

import pytest

from pagecover import times
from pagecover.batch.outputs import Outputs
from pagecover.batch.runner import Runner
from pagecover.batch.table import Table
from pagecover.events.page import decode
from tests.support.fixtures import config
from tests.unit.sites.test_documents import TITLES, story


@pytest.mark.parametrize("runs", [[[0, 1]], [[0], [1]]], ids=["this run", "an earlier run"])
async def test_a_corrected_page_counts_once_and_only_in_its_own_run(origin, tmp_path, runs):
    settings = config(featuredImage={"storages": ["URL"]}, limits={"processes": 1})
    origin.picture("/card1.jpg")
    for pages in runs:
        with contextlib.closing(Table(tmp_path)) as table, (tmp_path / "out").open("w") as out:
            outputs = Outputs(out.fileno(), tmp_path)
            async with Runner.open(settings, tmp_path, table, outputs) as runner:
                for n in pages:
                    line = json.dumps({"url": f"{origin.url}/{n}", "body": story(TITLES[n])})
                    await runner.submit(decode(line.encode(), times.now_ms()), lambda: None)
    count = len(pages)
    assert (outputs.documents, outputs.corrected) == ({"new": count}, 1)
    assert (outputs.pictures, outputs.picture_errors) == ({"none": count}, {"site-image": count})

import asyncio
import json
import shutil

import pytest

from pagecover.worker.input_record import Origin
from pagecover.worker.quarantine import quarantine

PAGE, OTHER = Origin("pages", 0, 1, 0), Origin("pages", 0, 2, 0)


async def live(folder, end, *works):
    """One process's life. Returns a folder with what it leaves on disk."""
    left = folder.with_name(f"{folder.name}+")
    with quarantine(folder, 4) as guard:
        tasks = [asyncio.create_task(hold(guard, work, asyncio.Event(), [])) for work in works]
        await asyncio.sleep(0)
        guard.note_outage(end == "kill in an outage")
        if end == "stall":
            guard.blame_stall()
        if end == "crash":
            (folder / "report.txt").write_text("Segmentation fault")
        if end not in ("stall", "stop"):
            shutil.copytree(folder, left)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    return left if left.exists() else folder


async def hold(guard, work, release, entered):
    async with guard.in_flight(work):
        entered.append(work)
        await release.wait()


@pytest.mark.parametrize(
    ("ends", "standing"),
    [
        (["stop"] * 6, None),
        (["crash"], "suspect"),
        (["crash"] * 2, "guilty"),
        (["stall"], "suspect"),
        (["stall"] * 2, "guilty"),
        (["kill"] * 2, None),
        (["kill"] * 4, "suspect"),
        (["kill"] * 5, "guilty"),
        (["kill", "kill", "crash"], "suspect"),
        (["kill in an outage"] * 6, None),
    ],
    ids=str,
)
async def test_a_page_answers_for_the_ends_that_it_was_in_flight_at(tmp_path, ends, standing):
    folder = tmp_path / "crashes"
    for end in ends:
        folder = await live(folder, end, PAGE)
    for _ in range(2):  # a start with nothing in flight changes nothing
        with quarantine(folder, 4) as guard:
            assert (guard.standing(PAGE), guard.standing(OTHER)) == (standing, None)


async def test_a_suspect_runs_alone_and_keeps_its_place_in_the_order(tmp_path):
    folder = await live(tmp_path / "crashes", "crash", PAGE)
    works = [("first",), ("second",), PAGE, ("fourth",), ("fifth",)]
    releases, entered = [asyncio.Event() for _ in works], []
    with quarantine(folder, 4) as guard:
        async with asyncio.TaskGroup() as tasks:
            for work, release in zip(works, releases, strict=True):
                tasks.create_task(hold(guard, work, release, entered))
            for release, count in zip(releases, [2, 2, 3, 5, 5], strict=True):
                for _ in range(10):
                    await asyncio.sleep(0)
                assert entered == works[:count]
                release.set()


def test_standings_that_were_stored_by_name_still_hold(tmp_path):
    stored = {"cf4f58c8d7a8157f": "guilty", "9f5c16dfe154fdfb": "suspect"}
    (tmp_path / "standings.json").write_text(json.dumps(stored))
    with quarantine(tmp_path, 4) as guard:
        assert (guard.standing(PAGE), guard.standing(OTHER)) == ("guilty", "suspect")

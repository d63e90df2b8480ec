"""What release 0.1.0 stored opens whole. With its rendition, an upgrade downloads nothing."""

import contextlib
import json

import pytest

from pagecover import urls
from pagecover.batch.table import Table
from pagecover.pipeline import Pipeline
from pagecover.pipeline.result import document
from pagecover.storage.objects import FolderStore
from tests.support import commands
from tests.support.fixtures import Caller, config
from tests.unit.pipeline import released
from tests.unit.pipeline.released import PAGES, SITE

RELEASED_RENDITION = {"featuredImage": {"imageFormat": "png"}}


@pytest.fixture
async def upgraded(tmp_path, origin, monkeypatch):
    """`await upgraded(featuredImage=...)` gives a `Caller` on the released rows and objects."""
    released.unpack(tmp_path)
    released.serve(origin)
    monkeypatch.setattr(
        FolderStore, "url", lambda _, key: f"file:///var/lib/pagecover/objects/{key}"
    )
    with contextlib.closing(Table(tmp_path)) as table:
        rows, prefix = {key.hex(): row for key, row in table.rows}, table.prefix()
    async with contextlib.AsyncExitStack() as opened:

        async def upgraded(**sections):
            sections = RELEASED_RENDITION | sections
            settings = config(**released.SETTINGS, **sections, fetch={"proxy": origin.url})
            pipeline = Pipeline.open(settings, tmp_path, prefix=prefix)
            return Caller(await opened.enter_async_context(pipeline), rows)

        yield upgraded


def asked(origin):
    return sorted(path.removeprefix(SITE) for path in origin.paths)


async def test_every_row_still_holds_all_that_its_document_said(upgraded):
    caller = await upgraded()
    assert {row[0] for row in caller.rows.values()} == {1}
    for name, sent in released.documents().items():
        record = caller.record(f"{SITE}/{name}")
        due = caller.pipeline.advise(sent["url"], None, record, 0).next_due_at
        now = json.loads(document(record.model_copy(update={"url": sent["url"]})).to_json())
        assert now | {"next_due_at": due} == now | sent, name


async def test_the_next_visit_changes_and_asks_for_only_what_had_failed(upgraded, origin):
    caller = await upgraded()
    found = {name: await caller.visit(**released.event(name, 14)) for name in PAGES}
    assert {name: (each.change, each.image_status) for name, each in found.items()} == {
        "ok": ("unchanged", "ok"),
        "none": ("unchanged", "none"),
        "pdf": ("unchanged", "none"),
        "gone": ("new", "ok"),
        "kept": ("unchanged", "ok"),
        "failed": ("updated", "ok"),
        "stand-in": ("updated", "ok"),
        "refused": ("updated", "ok"),
    }
    assert asked(origin) == ["/failed.jpg", "/kept.jpg", "/refused.jpg", "/stand-in.jpg"]
    assert {row[0] for row in caller.rows.values()} == {2}


async def test_a_304_is_invited_again_once_the_page_has_been_read(upgraded, origin):
    caller, url = await upgraded(), f"{SITE}/ok"
    assert caller.pipeline.advise(url, None, caller.record(url), 0).etag is None
    events = (
        {"url": url, "status": 304, "fetched_at": "2024-03-13T12:00:00Z"},
        released.event("ok", 16),
    )
    assert [(await caller.visit(**event)).change for event in events] == ["unchanged"] * 2
    assert asked(origin) == []
    assert caller.pipeline.advise(url, None, caller.record(url), 0).etag == '"1"'


async def test_even_a_skip_gives_a_row_its_url(upgraded, origin):
    caller, url = await upgraded(), f"{SITE}/ok"
    assert caller.record(url).url is None
    assert (await caller.visit(**released.event("ok", 10))).reason == "duplicate"
    assert caller.record(url).url == url
    assert ((await caller.visit(**released.event("ok", 14))).change, asked(origin)) == (
        "unchanged",
        [],
    )


async def test_settings_that_change_with_the_upgrade_are_noticed(upgraded):
    caller = await upgraded(featuredImage={"scaleDimensions": 80})
    again = await caller.visit(**released.event("ok", 14))
    assert (again.change, again.image.renditions[0].width) == ("updated", 80)


async def test_the_default_rendition_comes_with_the_next_visit_that_is_due(upgraded, origin):
    caller = await upgraded(featuredImage={})
    assert ((await caller.visit(**released.event("ok", 11))).reason, asked(origin)) == (
        "not-due",
        [],
    )
    again = await caller.visit(**released.event("ok", 14))
    assert (again.change, again.image.renditions[0].content_type) == ("updated", "image/jpeg")


@pytest.mark.parametrize(
    ("sections", "keys"),
    [
        (RELEASED_RENDITION, ("wOmJJmLn4bX6F4mi", "whi5kjocwKQb/jQT")),
        ({"featuredImage": {}}, ("MZKDbLkE/yWRj01s", "rHpgvVZWNgispcKI")),
    ],
)
async def test_the_keys_of_the_default_settings_never_move(upgraded, sections, keys):
    """If one did, every stored picture would be asked for again."""
    caller = await upgraded(**sections)
    await caller.visit(**released.event("ok", 14))
    state = caller.record(f"{SITE}/ok").image
    assert (state.basis.ranking_key, state.stored.rendition_key) == keys


def test_enrich_goes_on_in_a_released_work_directory_even_if_it_has_moved(tmp_path, origin):
    released.unpack(tmp_path / "work")
    settings = tmp_path / "settings.json"
    settings.write_text(
        json.dumps(released.SETTINGS | RELEASED_RENDITION | {"fetch": {"proxy": origin.url}})
    )
    events = "".join(json.dumps(released.event("ok", day)) + "\n" for day in (9, 11, 14))
    done = commands.run(tmp_path, "enrich", "-", "-c", settings, "--work-dir", "work", input=events)
    (sent,) = commands.parsed(done.stdout)
    skips = commands.parsed((tmp_path / "work/skipped.jsonl").read_text())
    (rendition,) = sent["image"]["renditions"]
    assert ([skip["reason"] for skip in skips], origin.paths) == (["stale", "not-due"], [])
    assert rendition["url"] == (tmp_path / "work/objects" / rendition["key"]).as_uri()
    assert sent["id"] == urls.page_id(f"{SITE}/ok")

"""`export`, `refresh`, `pin` and `forget` as a user runs them, and the guide that shows them."""

import contextlib
import json
import shlex
import sqlite3
import subprocess
import sys

import pytest
import rocksdict

from pagecover.batch.table import Table
from pagecover.cli import app
from pagecover.collection.pending import Pending
from pagecover.errors import ConfigError
from pagecover.events.page import decode
from pagecover.pipeline.actions import forget
from pagecover.record import to_row
from tests.support.commands import parsed, run, shell, started
from tests.support.manual import examples, replaced
from tests.unit.pipeline import released

URL = "https://site.example/a-private-matter"


def rows(work_dir):
    with contextlib.closing(Table(work_dir)) as table:
        return list(table.rows)


def enrich(directory, origin, *options):
    body = f'<title>A</title><meta property="og:image" content="{origin.picture("/a.jpg")}">'
    done = run(directory, "enrich", "-", *options, input=json.dumps({"url": URL, "body": body}))
    return parsed(done.stdout)


def test_bad_input_gets_one_line_and_changes_nothing(tmp_path, origin):
    def refused(*arguments):
        done = run(tmp_path, *arguments, "--work-dir", ".pagecover")
        (line,) = done.stderr.splitlines()
        assert not done.stdout
        return done.returncode, line

    enrich(tmp_path, origin)
    before = rows(tmp_path / ".pagecover")
    code, line = refused("forget", f"{URL}-2")
    assert code == 1 and f"{URL}-2: unknown URL" in line
    code, line = refused("pin", URL, f"{origin.url}/missing.jpg")
    assert code == 1 and "does not load: status 404" in line
    with contextlib.closing(Table(tmp_path / ".pagecover")):
        code, line = refused("forget", URL)
    assert code == 2 and "another run is using it" in line
    assert rows(tmp_path / ".pagecover") == before


def test_export_works_beside_a_writer_and_has_its_latest_rows(tmp_path, origin):
    (first,) = enrich(tmp_path, origin)
    with contextlib.closing(Table(tmp_path / ".pagecover")) as table:
        table.put(first["id"], table.get(first["id"]).model_copy(update={"revision": 7}))
        done = run(tmp_path, "export", "--work-dir", ".pagecover")
    assert parsed(done.stdout) == [first | {"revision": 7}]


def test_a_reader_loses_no_row_to_the_writers_compactions(tmp_path, monkeypatch):
    real, keys = rocksdict.Rdict, [bytes([n]) * 32 for n in range(3)]
    record = forget(decode(b'{"url": "https://a.test"}', 0), None, 1).record
    with contextlib.closing(Table(tmp_path)) as writer:

        def overtaken(*_, **__):
            monkeypatch.setattr(rocksdict, "Rdict", real)
            writer.compact()
            raise OSError("No such file or directory")

        for key in keys:
            writer.put(key.hex(), record)
        monkeypatch.setattr(rocksdict, "Rdict", overtaken)
        with contextlib.closing(Table(tmp_path, read_only=True)) as reader:
            writer.put("ff" * 32, record)
            writer.compact()
            assert [key for key, _ in reader.rows] == keys


def test_only_a_held_lock_is_called_another_run(tmp_path):
    (records := tmp_path / "clocks" / "records").mkdir(parents=True)
    (records / "CURRENT").write_text("MANIFEST-000001\n")
    with pytest.raises(ConfigError, match="MANIFEST"):
        Table(records.parent)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("forget", "name the URLs"),
        (f"forget {URL} --block --unblock", "--unblock takes only URLs"),
        (f"pin {URL}", "one of PICTURE"),
        (f"pin {URL} {URL} --none", "one of PICTURE"),
        ("export --site example.com/news", "not a host name"),
        ("refresh --image-status broken", "'broken' is not one of"),
        ("enrich - --site example.com", "among the URLs of --due"),
    ],
)
def test_a_bad_call_is_named(monkeypatch, call, cause):
    for module in ("collection", "enrich"):
        monkeypatch.setattr(f"pagecover.cli.commands.{module}.plain_logs", lambda: None)
    with pytest.raises(ConfigError, match=cause):
        app(call.split(), standalone_mode=False)


def test_forget_leaves_no_trace_in_a_work_directory(tmp_path, origin):
    (tmp_path / "disk.yaml").write_text("featuredImage: {storages: [OBJECT, DISK]}")
    enrich(tmp_path, origin, "-c", "disk.yaml")
    done = run(tmp_path, "forget", URL, "--work-dir", ".pagecover", "-c", "disk.yaml")
    assert [each["change"] for each in parsed(done.stdout)] == ["gone"]
    files = [path for path in (tmp_path / ".pagecover").rglob("*") if path.is_file()]
    assert [path for path in files if path.suffix in (".jpg", ".png")] == []
    assert [path for path in files if b"a-private-matter" in path.read_bytes()] == []


def test_rows_that_have_no_url_yet_are_counted(tmp_path):
    released.unpack(tmp_path)
    done = run(tmp_path, "export", "--work-dir", tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert f"{len(released.PAGES)} no URL until its next event" in done.stderr


def test_the_guides_index_equals_one_that_is_rebuilt(tmp_path, wget):
    def pages(name, where="true"):
        with contextlib.closing(sqlite3.connect(tmp_path / name)) as db:
            return sorted(db.execute(f"SELECT url, thumbnail, title FROM pages WHERE {where}"))

    (tmp_path / "index.py").write_text(*examples("sync.md", "python"))
    script = "export PAGECOVER_FETCH__ALLOWNETWORKS=127.0.0.1/32\n" + "".join(
        examples("sync.md", "sh")
    )
    with started(tmp_path, "demo", "--serve") as site:
        url = site.stdout.readline().strip()
        python = f"tee -a sent.jsonl | {shlex.quote(sys.executable)} index.py"
        shell(
            tmp_path,
            replaced(script, {"http://127.0.0.1:8000": url, "python index.py": python}),
            wget,
        )
    index = pages("site.db")
    assert [thumbnail.rpartition(".")[2] for _, thumbnail, _ in index if thumbnail] == ["webp"] * 6
    assert pages("site.db", "pages MATCH 'lake'") and not pages("site.db", "pages MATCH 'balloons'")
    backwards = b"".join((tmp_path / "sent.jsonl").read_bytes().splitlines(keepends=True)[::-1])
    subprocess.run(
        [sys.executable, "index.py", "late.db"], cwd=tmp_path, input=backwards, check=True
    )
    assert index == pages("rebuilt.db") == pages("late.db")


@pytest.mark.parametrize("order", [("document", "row"), ("row", "document")])
async def test_an_action_is_finished_by_its_document_and_its_row(start, order):
    caller, pending = await start(), Pending()
    old, new = [await caller.result(url=URL, body="<p>A", force=True) for _ in range(2)]
    page, (first, second) = new.outcome.id, order
    steps = {
        "document": lambda: pending.answered(b"1", new.outcome),
        "row": lambda: pending.written(page.encode(), to_row(new.record)),
    }
    pending.add(b"1", page)
    pending.written(page.encode(), to_row(old.record))
    steps[first]()
    assert not pending.drop_finished()
    steps[second]()
    assert pending.drop_finished() and not pending


def test_a_correction_that_was_queued_for_a_forgotten_page_is_dropped(tmp_path, origin):
    (page,) = enrich(tmp_path, origin)
    run(tmp_path, "forget", URL, "--work-dir", ".pagecover")
    with contextlib.closing(Table(tmp_path / ".pagecover")) as table:
        table.rows.retries.enqueue("a-trait", bytes.fromhex(page["id"]))
    done = run(tmp_path, "refresh", "--work-dir", ".pagecover")
    assert (done.returncode, done.stdout) == (0, "")
    with contextlib.closing(Table(tmp_path / ".pagecover")) as table:
        assert not table.rows.retries.hosts

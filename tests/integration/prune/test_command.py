"""`pagecover prune`, after `enrich` and beside a worker; and the commands of docs/operating.md."""

import json
import os
import shlex
import shutil

import pytest

from pagecover import Producer
from pagecover.config.load import parse_config
from pagecover.storage.s3 import S3Store
from tests.support.clients import answers, put_aged, run
from tests.support.fixtures import LOOPBACK
from tests.support.manual import examples
from tests.support.workers import Worker, merged

YEAR = 365 * 86_400


def visit(origin, path, picture):
    body = f'<meta property="og:image" content="{origin.picture(picture)}">'
    return {"url": origin.url + path, "body": body}


def key(document):
    return document["image"]["renditions"][0]["key"]


async def enrich(config, directory, event):
    done = await run(config, directory, "enrich", "-", "--work-dir=w", input=json.dumps(event))
    return key(json.loads(done.stdout))


async def test_a_work_directory_loses_only_its_replaced_pictures(origin, tmp_path):
    config, objects = {"fetch": LOOPBACK}, tmp_path / "w/objects"
    old, new = [await enrich(config, tmp_path, visit(origin, "/", p)) for p in ("/1.png", "/2.png")]
    for each in (old, new):
        os.utime(objects / each, (0, 0))
    done = await run(config, tmp_path, "prune", "--work-dir=w")
    assert (done.stdout, (objects / old).exists()) == (f"{old}\n", True)
    assert done.stderr.startswith("A dry run: --delete would free")
    done = await run(config, tmp_path, "prune", "--work-dir=w", "--delete")
    assert (done.returncode, done.stdout) == (0, f"{old}\n")
    assert list(objects.glob("*/*")) == [objects / new]


async def test_a_work_directory_that_lost_its_records_keeps_its_pictures(origin, tmp_path):
    config, objects = {"fetch": LOOPBACK}, tmp_path / "w/objects"
    old = await enrich(config, tmp_path, visit(origin, "/a", "/1.png"))
    os.utime(objects / old, (0, 0))
    shutil.rmtree(tmp_path / "w/records")
    assert (await run(config, tmp_path, "prune", "--work-dir=w", "--delete")).returncode == 2
    await enrich(config, tmp_path, visit(origin, "/b", "/2.png"))
    done = await run(config, tmp_path, "prune", "--work-dir=w", "--delete")
    assert (done.returncode, done.stdout, (objects / old).exists()) == (0, "", True)


async def test_the_documented_commands_run_beside_a_worker(stack_config, origin, tmp_path):
    quick = {"fetch": LOOPBACK, "limits": {"pageSeconds": 3, "processes": 1}}
    settings = merged(stack_config, quick)
    config = parse_config(settings)
    with Worker(settings, tmp_path) as worker:
        theirs = await enrich(settings, tmp_path, visit(origin, "/b", "/2.png"))
        async with Producer(config) as producer:
            await producer.send(visit(origin, "/a", "/1.png"))
        used = key((await answers(worker, origin.url, 1))[0])
        orphans = [f"{each.partition('/')[0]}/{'0' * 64}.png" for each in (used, theirs)]
        async with S3Store.open(config.object_store, patient=False) as store:
            for each in (used, theirs, *orphans):
                put_aged(store, each, b"", YEAR)

        def left():
            listing = store.client.list_objects(store.bucket, recursive=True)
            return {o.object_name for o in listing if "." in o.object_name}

        for line in "".join(examples("operating.md", "sh")).splitlines():
            done = await run(settings, tmp_path, *shlex.split(line)[1:])
            assert done.returncode == 0, done.stderr
        assert left() == {used, theirs, orphans[1]}
        await run(settings, tmp_path, "prune", "--work-dir=w", "--delete")
        assert left() == {used, theirs}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--grace=59m", "--grace: must be 1h or more"),
        ("--grace=soon", "--grace: 'soon' is not a duration"),
        ("--work-dir=nowhere", "enrich has not used nowhere"),
        ("--delete", "objectStore: prune needs it"),
    ],
)
async def test_a_bad_call_is_refused(tmp_path, arguments, cause):
    done = await run({}, tmp_path, "prune", arguments)
    assert done.returncode == 2
    assert cause in done.stderr

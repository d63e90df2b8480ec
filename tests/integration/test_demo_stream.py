"""`pagecover demo --stream`, on real Kafka and MinIO."""

import json

import psutil
from confluent_kafka.admin import AdminClient

from pagecover.config.load import parse_config
from pagecover.demo.pages import PAGES
from pagecover.storage.s3 import S3Store
from tests.support.commands import CLEAN, run, started


async def test_it_shows_the_same_through_a_worker_and_leaves_nothing(stack_config, tmp_path):
    (tmp_path / "stack.json").write_text(json.dumps(stack_config))
    ours = stack_config["kafka"]["appId"]
    environment = CLEAN | {"PAGECOVER_KAFKA__APPID": ours}
    done = run(tmp_path, "demo", "--stream", "--config", "stack.json", env=environment)
    assert done.returncode == 0, done.stderr
    assert all(page.picture in done.stdout for page in PAGES if page.picture)
    assert [done.stdout.count(word) for word in ("updated", "unchanged", "not-due")] == [1, 1, 6]
    assert (tmp_path / ".pagecover/demo.html").read_text().count("data:image/jpeg") == 7

    settings = parse_config(stack_config)
    async with S3Store.open(settings.object_store, patient=False) as store:
        assert list(store.client.list_objects(store.bucket, recursive=True)) == []
    admin = AdminClient({"bootstrap.servers": ",".join(settings.kafka.brokers)})
    names = admin.list_topics(timeout=30).topics
    assert [name for name in names if name.startswith(("pagecover-demo", ours))] == []


def test_sigterm_stops_its_worker_too(stack_config, tmp_path):
    (tmp_path / "stack.json").write_text(json.dumps(stack_config))
    call = "demo", "--stream", "--config", "stack.json"
    with started(tmp_path, *call, env=CLEAN | {"TMPDIR": str(tmp_path)}) as process:
        assert process.stderr.readline().startswith("Publishing")
        (worker,) = psutil.Process(process.pid).children()
        process.terminate()
        assert process.wait(90) == 143
    assert not worker.is_running()
    assert [path.name for path in tmp_path.iterdir()] == ["stack.json"]

import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from pagecover import schemas
from pagecover.config import Config
from pagecover.events.outcomes import DeadLetter
from pagecover.recrawl.advice import CheckResponse

FOLDER = Path(__file__).parents[2] / "schemas"


def faults(name, instance):
    schema = json.loads((FOLDER / f"{name}.schema.json").read_text())
    Draft7Validator.check_schema(schema)
    return [error.message for error in Draft7Validator(schema).iter_errors(instance)]


def test_the_committed_files_match_the_models(tmp_path):
    schemas.main([str(tmp_path)])
    written, committed = (
        {f.name: f.read_text() for f in d.glob("*.json")} for d in (tmp_path, FOLDER)
    )
    assert written == committed, "run `make schemas`"


def test_asyncapi_describes_every_topic_by_files_that_exist():
    channels = json.loads((FOLDER / "asyncapi.json").read_text())["channels"]
    assert {role: each["address"] for role, each in channels.items()} == dict(Config().kafka.topics)
    for role, channel in channels.items():
        message = channel["messages"][role]
        assert (FOLDER / (message.get("payload") or message["headers"])["$ref"]).is_file()


async def test_what_the_pipeline_really_reads_and_writes_is_valid(start, origin):
    image = {"storages": ["URL", "OBJECT", "INLINE", "DISK"], "placeholder": True, "runnersUp": 2}
    host = await start(featuredImage=image, recrawl={"minFrequencies": [{"value": "daily"}]})
    first, second = origin.picture("/a.jpg"), origin.picture("/b.png")
    body = f'<title>A</title><meta property=og:image content="{first}"><img src={second}>'
    url = f"{origin.url}/story"
    visits = [
        ("document", "01", {"body": body, "headers": {"ETag": '"1"'}, "metadata": {"a": [1]}}),
        ("skip", "01", {"body": "<title>B</title>"}),
        ("document", "03", {"status": 304, "sitemap": {"lastmod": "2024-05-02T13:00:00Z"}}),
        ("skip", "05", {"status": 503}),
        ("document", "07", {"status": 410}),
        ("document", "09", {"content_type": "application/pdf", "body_base64": "JVBERg=="}),
    ]
    results = []
    for name, day, fields in visits:
        event = {"url": url, "fetched_at": f"2024-05-{day}T12:00:00Z", **fields}
        results.append(await host.result(**event))
        assert not faults("page", event)
        assert not faults(name, json.loads(results[-1].outcome.to_json()))
    assert results[0].outcome.image.renditions
    advice = [host.pipeline.advise(url, None, each.record, 0) for each in results]
    answer = json.loads(CheckResponse(results=advice).to_json())
    assert not faults("recrawl-check-response", answer)


def test_dead_letter_headers_are_valid_as_they_are_sent():
    letter = DeadLetter(error="url: Field required", topic="a", partition=1, offset=2, timestamp=3)
    headers = {name: value.decode() for name, value in letter.to_headers()}
    assert not faults("dead-letter-headers", headers)


def test_the_printed_settings_are_valid():
    config = Config.model_validate({"recrawl": {"minFrequencies": [{"value": 5}]}})
    assert not faults("config", json.loads(config.model_dump_json(by_alias=True)))


@pytest.mark.parametrize(
    ("name", "instance"),
    [
        ("page", {"body": ""}),
        ("document", {"url": "https://example.com/"}),
        ("config", {"featuredImage": {"minDimension": 5}}),
        ("recrawl-check-request", {"urls": [5]}),
    ],
)
def test_a_schema_refuses_what_is_wrong(name, instance):
    assert faults(name, instance)

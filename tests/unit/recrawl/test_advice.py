import json
from datetime import datetime

import pytest
from pydantic import ValidationError

from pagecover import times, urls
from pagecover.events.page import describe
from pagecover.record import Validators
from pagecover.recrawl.advice import MAX_URLS, CheckRequest, CheckResponse, advise
from tests.support.manual import examples
from tests.unit.recrawl.visits import HOUR, NOON, URL, gate, record

DAILY_PDFS = gate({"applyTo": "CONTENT_TYPE", "value": "daily", "matcher": {"pattern": "a/pdf"}})
VALIDATORS = Validators(etag='"v1"', last_modified="Mon, 20 May 2024 09:00:00 GMT")


@pytest.mark.parametrize(
    ("last", "due", "rule", "next_due_at"),
    [
        (None, True, "new", "2024-05-20T13:00:00Z"),
        (record(content_type="a/pdf"), False, "minFrequencies[0]", "2024-05-21T12:00:00.001Z"),
        (record(), True, "default", "2024-05-20T12:00:00Z"),
        (record(NOON + 2 * HOUR), False, "stale", "2024-05-20T14:00:00Z"),
    ],
)
def test_advice_goes_by_what_is_remembered(last, due, rule, next_due_at):
    advice = advise(DAILY_PDFS, f"{URL}#top", None, last, NOON + HOUR)
    assert (advice.due, advice.rule, advice.next_due_at) == (due, rule, next_due_at)
    assert (advice.url, advice.id) == (f"{URL}#top", urls.page_id(URL))


@pytest.mark.parametrize(
    ("change", "needs_page", "offered"),
    [("new", False, VALIDATORS), ("new", True, Validators()), ("gone", False, Validators())],
)
def test_validators_are_withheld_while_the_body_is_needed(change, needs_page, offered):
    advice = advise(
        gate(), URL, None, record(change=change, validators=VALIDATORS), NOON, needs_page
    )
    assert (advice.etag, advice.last_modified) == (offered.etag, offered.last_modified)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"urls": [URL, "ftp://a/b"]}, "urls.1.url: 'ftp://a/b' is not an absolute"),
        ({"urls": [{"url": URL, "lastmod": "2024-05-20"}]}, "urls.0.lastmod: "),
        ({"urls": [URL] * (MAX_URLS + 1)}, "at most 10000"),
        ({"urls": [], "at": "2024-05-20T12:00"}, "at: has no time zone"),
    ],
)
def test_a_bad_request_says_what_is_wrong(body, message):
    with pytest.raises(ValidationError) as refusal:
        CheckRequest.model_validate_json(json.dumps(body))
    assert message in describe(refusal.value)


def test_the_documented_request_gets_the_documented_answer():
    question, answer = examples("http.md", "sh")[0], examples("http.md", "json")[0]
    request = CheckRequest.model_validate_json(question.split("'")[1])
    visited_ms = times.to_ms(datetime.fromisoformat("2024-03-10T12:00:00Z"))
    known = {request.urls[0].url: record(visited_ms, validators=Validators(etag='"1"'))}
    daily = gate({"value": "daily"})
    results = [
        advise(daily, q.url, q.sitemap, known.get(q.url), visited_ms + HOUR) for q in request.urls
    ]
    expected = CheckResponse.model_validate_json(answer).results
    assert [each.model_copy(update={"id": f"{each.id[:4]}…"}) for each in results] == expected

"""The chaos suite's judge must itself notice each kind of fault."""

from types import SimpleNamespace

import pytest

from tests.chaos.audit import audit
from tests.chaos.crawl import VISITS, Visit
from tests.support.site import HOUR_MS, START_MS

RIGHT = "0:new 1:duplicate 2:not-due 3:updated 4:stale 5:unchanged"


def judge(story, objects=None, hour=96, dead=()):
    visits = {str(n): Visit("url", n, *visit, "p", True) for n, visit in enumerate(VISITS)}
    image = {"url": "/p.png", "renditions": [{"key": "k", "bytes": 9}]}
    outcomes = []
    for case, verdict in (step.split(":") for step in story.split()):
        document = {"change": verdict, "image": image, "image_status": "ok"}
        body = document if verdict in ("new", "updated", "unchanged") else {"reason": verdict}
        outcomes.append({"id": "id", "url": "url", "metadata": {"case": case}} | body)
    crawl = SimpleNamespace(visits=visits, hidden=set(), garbage=set())
    rows = {"id": START_MS + hour * HOUR_MS}
    findings = audit(crawl, outcomes, dead, {"k": 9} if objects is None else objects, rows)
    return {kind for kind, found in vars(findings).items() if found}


@pytest.mark.parametrize(
    "story",
    [
        RIGHT,
        f"0:new {RIGHT}",
        f"{RIGHT} 0:stale 5:duplicate",
    ],
    ids=["clean", "row lost", "replayed"],
)
def test_repeats_are_no_fault(story):
    assert judge(story) == set()


@pytest.mark.parametrize(
    ("story", "options", "kind"),
    [
        (RIGHT.replace(" 4:stale", ""), {}, "lost"),
        (RIGHT.replace("0:new", "0:duplicate"), {}, "wrong"),
        (RIGHT.replace("1:duplicate", "1:new"), {}, "wrong"),
        (RIGHT.replace("4:stale", "4:updated"), {}, "wrong"),
        ("0:new 1:duplicate 3:updated 2:stale 4:stale 5:unchanged", {}, "out_of_order"),
        (f"{RIGHT} 3:updated", {}, "wrong"),
        (RIGHT, {"objects": {}}, "missing_objects"),
        (RIGHT, {"hour": 48}, "bad_rows"),
        (RIGHT, {"dead": [b"a good page"]}, "uncalled_for"),
    ],
)
def test_each_kind_of_fault_is_found(story, options, kind):
    assert kind in judge(story, **options)

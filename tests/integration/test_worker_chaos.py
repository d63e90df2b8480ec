"""The short form of `make chaos`."""

from tests.chaos import plans, run
from tests.chaos.audit import Findings


async def test_nothing_is_lost_or_misjudged_under_faults(tmp_path):
    findings, figures = await run.run(tmp_path, plans.SHORT, events=3000, rate=50, seed=1)
    assert findings == Findings()
    assert figures["documents"] > 1000
    assert min(figures["pages that were parked"], figures["pages whose picture failed"]) > 0

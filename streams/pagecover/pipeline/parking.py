"""Decides when pages stop waiting for their hosts, so that the input can move on.

A parked page gets its document at once, without its new picture. The table remembers what it owes,
and `retries.py` does that when the host has room. It costs a second document, so pages are parked
only when that helps.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NoReturn

from cachetools import TTLCache

from pagecover.pipeline.flow import Pipeline

_TICK_SECONDS = 0.5
# The input is nearly full at this share of either of its limits.
_FULL = 0.9
# Pages that fill the input are parked after the first time, or after the second if the input has
# all but stopped. One fast host at its rate limit reaches neither.
_PATIENT_SECONDS, _URGENT_SECONDS = 15, 3
# It has all but stopped when a full input would take this long to drain.
_STOPPED_SECONDS = 20


async def park_slow_pages(pipeline: Pipeline, input_load: Callable[[], float]) -> NoReturn:
    """`input_load` is the share of the caller's limits on pages or bytes that is in use."""
    limits, resources = pipeline.config.limits, pipeline.resources
    tick = min(_TICK_SECONDS, limits.page_seconds / 4)
    store_up_since = time.monotonic()
    congested = TTLCache[str, bool](limits.pages_in_flight, _PATIENT_SECONDS)
    while True:
        before = pipeline.finished
        await asyncio.sleep(tick)
        stalled = pipeline.objects.stalled
        if stalled:  # downloads then queue behind it, through no fault of their hosts
            store_up_since = time.monotonic()
        store_up_seconds = time.monotonic() - store_up_since
        delay_is_ours = resources.sandbox.busy or resources.fetcher.memory_full
        blocked = input_load() >= _FULL and not delay_is_ours
        pages_a_second = (pipeline.finished - before) / tick
        stopped = blocked and pages_a_second * _STOPPED_SECONDS < limits.pages_in_flight
        for wait in resources.selector.waits():
            seconds = min(wait.seconds, store_up_seconds)
            if (
                (wait.queued and seconds > limits.page_seconds - tick)
                or (blocked and seconds > _PATIENT_SECONDS)
                or (stopped and seconds > _URGENT_SECONDS)
                # Those ahead of it in that queue have just been parked, so it would fare no better.
                or (stopped and wait.queued and wait.host in congested and not stalled)
            ):
                wait.park()
                congested[wait.host] = True

import asyncio
import contextlib
import os
import signal

import pytest

from pagecover.sandbox.pool import CallFailed, Overrun, Sandbox


@pytest.fixture
async def run():
    with contextlib.closing(Sandbox(1)) as sandbox:
        yield lambda *call: sandbox.run(*call, cpu_seconds=0.5, memory_bytes=400 * 2**20)


async def test_a_process_is_used_again_and_large_values_cross_whole(run):
    data = os.urandom(5 * 2**20)
    assert await run("builtins:bytes", data) == data
    assert await run("os:getpid") == await run("os:getpid") != os.getpid()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("builtins:sum", range(10**12)), "processor time"),
        (("builtins:bytearray", 2**30), "memory"),
        (("os:abort",), "crash"),
    ],
)
async def test_a_call_past_the_limits_costs_only_itself(run, call, cause):
    with pytest.raises(Overrun, match=cause):
        await run(*call)
    assert await run("builtins:abs", -1) == 1


@pytest.mark.parametrize(
    "fault",
    [("builtins:sum", range(10**12)), ("builtins:bytearray", 2**30), ("os:abort",)],
    ids=["time", "memory", "crash"],
)
async def test_the_other_calls_of_its_batch_get_their_answers(run, fault):
    calls = [run("builtins:abs", -1), run(*fault), run("posix:fspath", "later")]
    before, failed, after = await asyncio.gather(*calls, return_exceptions=True)
    assert (before, type(failed), after) == (1, Overrun, "later")


async def test_a_call_that_is_cancelled_within_a_batch_costs_the_others_nothing(run):
    first, second = (asyncio.ensure_future(run("time:sleep", 0.2)) for _ in range(2))
    third = asyncio.ensure_future(run("time:strftime", "third"))
    await asyncio.sleep(0.05)
    first.cancel()
    assert (await second, await third) == (None, "third")


async def test_the_keys_of_the_store_stay_outside(run, monkeypatch):
    names = "PAGECOVER_OBJECTSTORE__SECRETKEY", "AWS_SECRET_ACCESS_KEY"
    for name in names:
        monkeypatch.setenv(name, "secret")
    assert [await run("os:getenv", name) for name in names] == [None, None]


async def test_waiting_is_not_counted_as_work(run):
    assert await run("time:sleep", 0.7) is None


async def test_an_exception_comes_back_with_its_traceback(run):
    with pytest.raises(CallFailed, match="ValueError: invalid literal"):
        await run("builtins:int", "x")


@pytest.mark.parametrize("busy", [False, True])
async def test_a_kill_from_outside_is_not_blamed_on_the_input(run, busy):
    process_id = await run("os:getpid")
    call = asyncio.ensure_future(run("time:sleep", 0.2))
    if busy:
        await asyncio.sleep(0.05)
    os.kill(process_id, signal.SIGKILL)
    assert await call is None


async def test_a_cancelled_call_leaves_no_answer_for_the_next(run):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(run("time:sleep", 5), 0.3)
    assert await run("builtins:abs", -1) == 1


async def test_a_process_that_grew_is_replaced(run):
    before = await run("os:getpid")
    await run("builtins:exec", "import sys; sys.kept = b'x' * 250 * 2**20")
    assert await run("os:getpid") != before

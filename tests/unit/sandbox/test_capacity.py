import asyncio
import contextlib
import os

import pytest

from pagecover.images.model import RenderSpec, RenditionSpec
from pagecover.sandbox.capacity import Capacity
from pagecover.sandbox.pool import Overrun, Sandbox
from tests.support.pictures import scene

MIB = 2**20
GIB = str(1024 * MIB)


def capacity(root, groups, files, processes=2):
    below = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (below | {"proc/self/cgroup": groups}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return Capacity.of(processes, root)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": GIB}),
        ("0::/pod/worker", {"pod/memory.max": GIB, "pod/worker/memory.max": "max"}),
        ("4:memory:/docker/unseen\n0::/", {"memory/memory.limit_in_bytes": GIB}),
        (
            "2:cpu,cpuacct:/b\n4:memory:/a",
            {"memory/memory.limit_in_bytes": 2**63 - 4096, "memory/a/memory.limit_in_bytes": GIB},
        ),
    ],
    ids=["version 2", "a limit above ours", "version 1 in a container", "version 1 on a host"],
)
def test_a_gibibyte_is_shared_with_the_parent(tmp_path, groups, files):
    assert capacity(tmp_path, groups, files) == (2, 704 * MIB)


def test_without_cgroups_the_machine_is_the_limit(tmp_path):
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert machine // 2 <= Capacity.of(1, tmp_path).memory_bytes < machine


@pytest.mark.parametrize(("mebibytes", "processes"), [(1024, 4), (512, 1), (128, 1)])
def test_little_memory_means_fewer_processes(tmp_path, mebibytes, processes):
    assert capacity(tmp_path, "0::/", {"memory.max": mebibytes * MIB}, 64).processes == processes


@pytest.mark.parametrize(
    ("groups", "files", "processes"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 4),
        ("2:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": 300, "cpu/cpu.cfs_period_us": 100}, 3),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100}, 4),
    ],
)
def test_a_processor_quota_sets_the_default(tmp_path, monkeypatch, groups, files, processes):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    assert capacity(tmp_path, groups, files, None).processes == processes


@pytest.fixture
async def run(monkeypatch):
    """Four processes in a gibibyte, so each has 176 MiB."""
    monkeypatch.setattr(Capacity, "of", lambda _: Capacity(4, 704 * MIB))
    with contextlib.closing(Sandbox()) as sandbox:
        yield lambda *call: sandbox.run(*call, cpu_seconds=20, memory_bytes=768 * MIB)


def holding(mebibytes):
    """A call that returns when it began and ended to hold this much."""
    clock = "__import__('time')"
    held = f"(bytes({mebibytes * MIB}), {clock}.time(), {clock}.sleep(0.2), {clock}.time())[1::2]"
    return "builtins:eval", held


async def test_a_call_that_needs_more_than_its_share_runs_alone(run):
    spans = await asyncio.gather(*(run(*holding(size)) for size in (500, 20, 500, 20, 20, 20)))
    for large in (spans[0], spans[2]):
        others = [span for span in spans if span is not large]
        assert all(end <= large[0] or start >= large[1] for start, end in others)
    with pytest.raises(Overrun, match="memory"):
        await run(*holding(720))


async def test_a_decoder_that_is_short_of_memory_does_not_call_the_picture_broken(run):
    # An interlaced PNG is decoded whole: 200 MB.
    data = (
        scene(6000, 4200).bandjoin(255).pngsave_buffer(interlace=True, bitdepth=16, compression=1)
    )
    spec = RenderSpec((1, 1), 64_000_000, (RenditionSpec((100, 100), "jpg"),))
    made = await run("pagecover.images.pixels.render:render", data, spec)
    assert (made.width, made.height) == (6000, 4200)

"""The cores and memory that this process really has, and the sandbox's part of them."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

_MIB = 2**20
# For the parent: its pages in flight, downloads, caches and table.
_PARENT_BYTES = 320 * _MIB
# With less, ordinary pages and pictures would have to run alone.
_LEAST_SHARE_BYTES = 160 * _MIB


class Capacity(NamedTuple):
    processes: int
    memory_bytes: int  # for all of them together

    @classmethod
    def of(cls, processes: int | None, root: Path = Path("/")) -> Self:
        """At most `processes`, which defaults to one for each core."""
        total = _allowed_memory(root)
        memory_bytes = max(total - _PARENT_BYTES, total // 2)
        # Two even on one core, so that one slow page does not stop the rest.
        wanted = processes or max(2, _allowed_cores(root))
        return cls(max(1, min(wanted, memory_bytes // _LEAST_SHARE_BYTES)), memory_bytes)


def _allowed_memory(root: Path) -> int:
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [machine]
    for group in _cgroups(root, "memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
    return min(limits)


def _allowed_cores(root: Path) -> int:
    limits = [
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ]
    for group in _cgroups(root, "cpu"):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        match [number for name in files for number in _numbers(group / name)]:
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return min(limits)


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Ours and those above it, in version 2 and version 1. A container may see only the topmost."""
    with contextlib.suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount = root / "sys/fs/cgroup" / (controllers and controller)
                own = Path(path.lstrip("/"))
                yield from (mount / each for each in (own, *own.parents))


def _numbers(file: Path) -> list[int]:
    """No limit is written as "max" or -1."""
    try:
        return [int(word) for word in file.read_text().split() if word.isdigit()]
    except OSError:
        return []

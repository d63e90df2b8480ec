"""CPU time and memory of whole process trees."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    pages: int
    cpu: float
    """Seconds, user and system."""
    wall: float
    load_cpu: float
    """Seconds that the benchmark, its origin and its servers took meanwhile."""
    megabytes: float
    """The peak of the proportional set size, which counts shared libraries once."""

    @property
    def per_cpu_second(self):
        return self.pages / self.cpu

    @property
    def per_second(self):
        return self.pages / self.wall

    @property
    def cpu_ms(self):
        return 1000 * self.cpu / self.pages


def _total(pids, read):
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    total += read(process)
    return total


def cpu_seconds(pids):
    """Of these processes and all below them, those that have ended included."""
    return _total(pids, lambda process: sum(process.cpu_times()[:4]))


def megabytes(pids):
    return _total(pids, lambda process: process.memory_full_info().pss) / 1e6


class Meter:
    """Times a `with` block, and watches the memory of `pids`, which may be added to meanwhile."""

    def __init__(self, pids=()):
        self.pids = list(pids)
        self._peak = 0
        self._ended = threading.Event()

    def __enter__(self):
        self._family_cpu, self._wall = -cpu_seconds([None]), -time.perf_counter()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._wall += time.perf_counter()
        self._ended.set()
        self._family_cpu += cpu_seconds([None])
        self._peak = max(self._peak, megabytes(self.pids))

    def cost(self, pages, cpu):
        return Cost(pages, cpu, self._wall, self._family_cpu - cpu, self._peak)

    def _watch(self):
        while not self._ended.wait(0.2):
            self._peak = max(self._peak, megabytes(self.pids))

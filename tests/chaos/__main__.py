"""Run real workers against faults or load, on a Kafka and a MinIO of their own."""

import argparse
import asyncio
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.chaos import load, plans, run


async def all_faults(directory, arguments):
    if arguments.short:
        return await audited(plans.SHORT, directory, arguments)
    return await audited(plans.FULL, directory, arguments, arguments.events)


async def resets(directory, arguments):
    """With every core busy, so that a reset often comes between two steps of a client."""
    with ExitStack() as opened:
        for _ in range(os.cpu_count()):
            spin = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
            process = opened.enter_context(subprocess.Popen([sys.executable, "-c", spin]))  # noqa: ASYNC220
            opened.callback(process.kill)
        return await audited(plans.RESETS, directory, arguments)


async def audited(plan, directory, arguments, events=0):
    findings, figures = await run.run(directory, plan, events, arguments.rate, arguments.seed)
    for kind, found in vars(findings).items():
        figures[kind.replace("_", " ")] = len(found)
        for finding in found[:10]:
            print(f"{kind}: {finding}")
    return not any(vars(findings).values()), figures


def main():
    modes = {
        "faults": all_faults,
        "resets": resets,
        "restarts": partial(audited, plans.RESTARTS),
        "memory": load.memory,
        "parked": load.parked,
        "hosts": load.dead_hosts,
    }
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("mode", nargs="?", choices=modes, default="faults")
    parser.add_argument("--short", action="store_true", help="faults: a few, as the tests run")
    parser.add_argument("--events", type=int, default=100_000, help="faults: at least this many")
    parser.add_argument("--seed", type=int, default=1, help="orders faults and events")
    parser.add_argument("--rate", type=float, default=150, help="events a second, under faults")
    parser.add_argument("--minutes", type=float, default=20, help="memory: of steady load")
    parser.add_argument("--processes", type=int, default=2, help="memory: limits.processes")
    parser.add_argument("--hosts", type=int, default=100, choices=(10, 20, 50, 100, 200, 250))
    parser.add_argument("--pages", type=int, default=100_000, help="parked: behind one host")
    arguments = parser.parse_args()
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # outages are meant
    directory = Path(tempfile.mkdtemp(prefix="pagecover-chaos-"))
    print(f"Logs are in {directory}, and stay there if the run fails.", flush=True)
    passed, figures = asyncio.run(modes[arguments.mode](directory, arguments))
    for name, figure in figures.items():
        print(f"{figure:>16}  {name}")
    if passed:
        shutil.rmtree(directory)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

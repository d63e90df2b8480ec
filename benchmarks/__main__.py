"""`make bench`: pagecover beside its peers, or the modes that ARGS name."""

import argparse
import importlib
import logging
import os
import platform
import tempfile
import time
from pathlib import Path

import uvloop

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.web import corpus

MODES = {
    "peers": "pagecover and its peers on the same pages",
    "inputs": "small and large pages and pictures, renditions, recrawl rules",
    "features": "site memory, failing pictures and PDFs, through enrich and a worker",
    "commands": "refresh, export, pin and forget, on a work directory and on a worker",
    "calls": "start-up, the library and /recrawl/check",
    "preview": "POST /preview of known and new pages, on serve and on workers",
    "worker": "new, held and unchanged pages on Kafka and MinIO, and latency",
    "machine": "slow origins, and two cores against one",
    "growth": "ten times the pages, and ten times the page size",
    "archives": "a 2 GB WARC file whose pictures are far from their pages",
    "state": "up to 5 million remembered URLs: bytes, recovery, a sizing table",
    "inspector": "each of the inspector's lists at a million rows",
    "export": "export of a million rows, from a work directory and from a changelog",
    "quality": "thumbnails against a full-quality reference, by SSIM",
}


def arguments():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="modes:\n" + "\n".join(f"  {name:9} {text}" for name, text in MODES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("modes", nargs="*", metavar="MODE", help="or all; by default, peers")
    parser.add_argument("--rounds", type=int, default=3, help="of each measurement (3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of pages")
    parser.add_argument("--corpus", type=Path, help="saved .html or .html.gz pages, for peers")
    args = parser.parse_args()
    args.modes = list(MODES) if args.modes == ["all"] else args.modes or ["peers"]
    if unknown := [mode for mode in args.modes if mode not in MODES]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(MODES)}")
    if args.rounds < 1 or args.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    if args.corpus and args.modes != ["peers"]:
        parser.error("--corpus is for the peers mode alone")
    if platform.system() != "Linux":
        parser.error("the benchmarks need Linux")
    return args


async def measure(args, scratch):
    async with Bench(args.rounds, args.scale, args.corpus, scratch).served() as bench:
        for mode in args.modes:
            started = time.monotonic()
            await importlib.import_module(f"benchmarks.modes.{mode}").run(bench)
            print(f"\n{mode} took {time.monotonic() - started:.0f} s", flush=True)


def main():
    args = arguments()
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it reports each retry on new topics
    if args.corpus:
        peers.commands()  # installs them, while there is a network
        corpus.seal()
    print(
        f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}, scale {args.scale:g}, rounds {args.rounds}. "
        "Figures are the median (least to greatest)."
    )
    with tempfile.TemporaryDirectory(prefix="pagecover-bench-") as scratch:
        uvloop.run(measure(args, Path(scratch)))


if __name__ == "__main__":
    main()

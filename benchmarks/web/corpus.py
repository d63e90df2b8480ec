"""Saved real pages in place of generated ones. They name real hosts, so the run is sealed."""

import gzip
import os
import re
import subprocess
import sys
from zlib import crc32

import psutil

from benchmarks.web.pages import Page

_SEALED = "BENCH_SEALED"
# The start of an absolute address, with slashes as HTML or as JSON writes them.
_ADDRESS = re.compile(r"(?:https?:|(?<=[\"'(\s,=]))(?://|\\/\\/)((?:[\w-]+\.)+[a-z]{2,})(?::\d+)?")


def seal():
    """Start this command again in a network of its own, which has only loopback."""
    if _SEALED not in os.environ:
        user = ["--map-root-user"] if os.geteuid() else []
        command = ["unshare", "--net", "--mount", *user, sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, os.environ | {_SEALED: "1"})
    if any(name != "lo" and link.isup for name, link in psutil.net_if_stats().items()):
        raise SystemExit("--corpus: this network has a way out, so saved pages are not run.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def saved_pages(folder, origin, count):
    """The first pages of a folder, with each address moved to one of the origin's hosts."""

    def moved(found):
        if found[1].endswith(("schema.org", "w3.org")):  # vocabularies, not places
            return found[0]
        return f"{origin.site(crc32(found[1].encode()))}/{found[1]}"

    files = sorted([*folder.rglob("*.html"), *folder.rglob("*.html.gz")])
    if len(files) < count:
        raise SystemExit(f"--corpus: {folder} has {len(files)} pages, and this run needs {count}.")
    pages = []
    for number, file in enumerate(files[:count]):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        html = _ADDRESS.sub(moved, data.decode(errors="replace"))
        pages.append(Page(f"{origin.site(number)}/saved/{number}/", html))
    return pages

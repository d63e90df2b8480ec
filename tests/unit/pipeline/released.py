"""A work directory that release 0.1.0 wrote, and the site that it had crawled.

Its `enrich` ran in /var/lib/pagecover, under `SETTINGS`, on `events(8)` and then on `events(10)`.
For the second run three pictures answered 503, /refused.jpg 403, and the page /gone 404. The site
is on port 80, so it is reached through a test's own server as the proxy.
"""

import json
import tarfile
from pathlib import Path

RECORDS = Path(__file__).with_name("records")
SITE = "http://127.0.0.1"
SETTINGS = {"recrawl": {"minFrequencies": [{"value": "adaptive"}]}}
PAGES = ("ok", "none", "pdf", "gone", "kept", "failed", "stand-in", "refused")
_LATER = ("failed", "stand-in", "refused")  # first seen on day 10


def serve(origin):
    for name in (*PAGES, "photo"):
        origin.picture(f"{SITE}/{name}.jpg", headers={"ETag": f'"{name}"'})


def event(name, day):
    declared = f'<meta property="og:image" content="/{name}.jpg">' * (name != "none")
    shown = '<img src="/photo.jpg" width=800 height=600>' * (name == "stand-in")
    edit = "Edited." * (name == "kept" and day >= 10)
    body = f"<title>{name}</title>{declared}<article><h1>{name}</h1>{shown}<p>Words. {edit}"
    return {
        "url": f"{SITE}/{name}",
        "fetched_at": f"2024-03-{day:02}T12:00:00Z",
        "content_type": "application/pdf" if name == "pdf" else "text/html",
        "headers": {"ETag": '"1"'},
        "body": f'{body}<meta name="author" content="The desk"><!-- day {day} -->'
        if name != "pdf"
        else "%PDF-1",
    }


def events(day):
    return [event(name, day) for name in PAGES if day >= 10 or name not in _LATER]


def unpack(directory):
    with tarfile.open(RECORDS / "format-1-work-dir.tar.xz") as archive:
        archive.extractall(directory, filter="data")


def documents():
    """Those of its last run, by page."""
    lines = (RECORDS / "format-1-documents.jsonl").read_text().splitlines()
    return {each["url"].rpartition("/")[2]: each for each in map(json.loads, lines)}

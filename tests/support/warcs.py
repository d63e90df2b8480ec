"""WARC records made by hand."""

import hashlib

from tests.support.pictures import picture


def record(url, body, status=200, headers="", kind="response", extra="", day=10, off_by=0):
    """A header in `headers` replaces the default of its name."""
    block = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n{headers}\r\n".encode() + body
    if kind == "request":
        block = body
    if kind == "response":
        extra += payload_digest(body)
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n{extra}"
        f"WARC-Date: 2024-03-{day:02}T12:00:00Z\r\nContent-Length: {len(block) + off_by}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def payload_digest(body):
    return f"WARC-Payload-Digest: sha1:{hashlib.sha1(body).hexdigest()}\r\n"


def photo(width):
    """Pictures are told apart by their width."""
    return picture(width, 300, "jpg", str(width))


def image(url, width, **options):
    return record(url, photo(width), headers="Content-Type: image/jpeg\r\n", **options)


def story(address, more=""):
    return f'<title>Weir</title><h1>Weir</h1><img src="{address}" width=800 {more}><p>Text'.encode()

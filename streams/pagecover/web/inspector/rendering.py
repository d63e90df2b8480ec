"""Fills the templates. Every value is escaped, and only http(s) URLs become links.

A URL goes through the filter `public`, which drops its `user:password@`.
"""

import re
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from aiohttp import web

from pagecover import times, urls
from pagecover.events.page import MAX_URL_CHARS
from pagecover.web.inspector import words

STATIC = Path(__file__).with_name("static")
# Set on a request that came with a session, so that its page offers to end it.
LOGGED_IN = web.RequestKey("logged_in", bool)
_FORMS = ("/explain", "/login", "/logout")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


def render(
    request: web.Request, template: str, status: int = 200, **values: object
) -> web.Response:
    html = (
        _templates()
        .get_template(f"{template}.html")
        .render(values, page=template, root=root(request), logged_in=request.get(LOGGED_IN))
    )
    body = html.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")


def root(request: web.Request) -> str:
    """The way to the front page. Addresses are relative, so they also work under a proxy's path."""
    return "../" * (request.rel_url.raw_path.count("/") - 1) or "./"


def is_browser(request: web.Request) -> bool:
    """Some HTTP libraries accept HTML too, so what is posted elsewhere counts as a program's."""
    browsing = request.method != "POST" or request.path in _FORMS
    return browsing and "text/html" in request.headers.get("Accept", "")


def typed_urls(text: str) -> list[str]:
    """What a person may mean by it, as in an address bar, likeliest first. Raises `ValueError`."""
    text = text.strip()
    whole = _SCHEME.match(text) or urls.absolute(text)
    meant = [text] if whole else [f"https://{text}", f"http://{text}"]
    if len(meant[0]) > MAX_URL_CHARS or not urls.absolute(meant[0]):
        raise ValueError("That is not an http or https address.")
    return meant


def _id_if_private(url: str) -> str:
    """What links and forms name a page by, when they cannot hold its whole URL."""
    whole = urls.absolute(url)
    return urls.page_id(whole) if whole and urls.without_credentials(whole) != whole else ""


def _lookup_link(url: str | None, page_id: str = "") -> str:
    page_id = _id_if_private(url) if url else page_id
    return f"lookup?{urlencode({'id': page_id} if page_id else {'url': url})}"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "absolute": urls.absolute,
        "public": urls.without_credentials,
        "id_if_private": _id_if_private,
        "lookup_link": _lookup_link,
        "host": urls.host,
        "rfc3339": times.rfc3339,
        "grouped": "{:,}".format,
    }
    environment.globals["words"] = words
    return environment

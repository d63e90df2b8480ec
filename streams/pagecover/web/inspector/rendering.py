"""Fills the templates. Every value is escaped, and only http(s) URLs become links."""

from functools import cache
from pathlib import Path

import jinja2
from aiohttp import web

from pagecover import times, urls
from pagecover.events.page import MAX_URL_CHARS

STATIC = Path(__file__).with_name("static")


def render(template: str, status: int = 200, **values: object) -> web.Response:
    html = _templates().get_template(f"{template}.html").render(values, page=template)
    body = html.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")


def typed_url(text: str) -> str:
    """What a person means by it, as in an address bar. Raises `ValueError`."""
    text = text.strip()
    url = text if "://" in text or urls.absolute(text) else f"https://{text}"
    if len(url) > MAX_URL_CHARS or not urls.absolute(url):
        raise ValueError("That is not an http or https address.")
    return url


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
        "host": urls.host,
        "rfc3339": times.rfc3339,
        "grouped": "{:,}".format,
    }
    return environment

"""Reads a request's body within limits."""

import asyncio
import codecs
from collections.abc import Callable, Mapping
from typing import TypeVar

from aiohttp import web
from aiohttp.http import HttpProcessingError
from pydantic import BaseModel, ValidationError

from pagecover.config.limits import MIB
from pagecover.events.page import describe

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 16 * MIB
# Parsing costs by the value, not by the byte. A full batch with sitemaps has 50,000 of these.
_MAX_MARKS = 300_000
_QUICK_BYTES = 16 * 1024


async def read_json(request: web.Request, model: type[M], max_bytes: int = MAX_BYTES) -> M:
    """Whatever its content type says: `curl -d` calls everything a form."""
    return await parsed(await read(request, max_bytes), lambda body: _parse(body, model))


async def read(request: web.Request, max_bytes: int) -> bytes:
    return await _limited(request, max_bytes).read()


async def parsed(body: bytes, parse: Callable[[bytes], M]) -> M:
    return parse(body) if len(body) <= _QUICK_BYTES else await asyncio.to_thread(parse, body)


async def read_form(request: web.Request, max_bytes: int = MAX_BYTES) -> Mapping[str, str]:
    try:
        form = await _limited(request, max_bytes).post()
    except (ValueError, LookupError, HttpProcessingError):
        raise web.HTTPBadRequest(text="the body is not a valid form") from None
    return {name: value for name, value in form.items() if isinstance(value, str)}


def _limited(request: web.Request, max_bytes: int) -> web.Request:
    if (size := request.content_length or 0) > max_bytes:
        raise web.HTTPRequestEntityTooLarge(max_bytes, size)
    return request.clone(client_max_size=max_bytes)


def _parse(body: bytes, model: type[M]) -> M:
    if sum(map(body.count, b",[{")) > _MAX_MARKS:
        raise web.HTTPBadRequest(text=f"the body has over {_MAX_MARKS} commas and brackets")
    try:
        return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise web.HTTPBadRequest(text=describe(error)) from None

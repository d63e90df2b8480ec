"""The OpenAPI description of the endpoints that programs call."""

from collections import defaultdict
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from pagecover.config.web import WebSettings
from pagecover.events.outcomes import Document, Model
from pagecover.events.page import PageEvent
from pagecover.recrawl.advice import Advice, CheckRequest, CheckResponse, Question
from pagecover.web.preview import RESULT_HEADER
from pagecover.web.preview_errors import STATUSES, PreviewError

Json = dict[str, Any]


class Error(Model):
    """A request that was not answered."""

    error: str
    """The cause, in one line for people."""


class Memory(Model):
    """All that is known of one URL."""

    advice: Advice
    record: dict[str, Any] | None
    """The table's row. Its fields may change between releases."""


_MODELS: dict[JsonSchemaMode, list[type[BaseModel]]] = {
    "validation": [PageEvent, CheckRequest, Question],
    "serialization": [Document, PreviewError, CheckResponse, Memory, Error],
}
_ERRORS = {
    400: "The body is not valid.",
    401: "`web.token` is set, and the request does not have it.",
    403: "Another web site sent the request, or a caller that needs `web.token` to be set.",
    404: "There is no such picture.",
    413: "The body is too large.",
    503: "A worker or the object store cannot answer just now.",
}
_TEXT = {"type": "string"}


def openapi(generator: type[GenerateJsonSchema]) -> Json:
    _, schemas = models_json_schema(
        [(model, mode) for mode, models in _MODELS.items() for model in models],
        ref_template="#/components/schemas/{model}",
        schema_generator=generator,
    )
    default = WebSettings()
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "pagecover",
            "version": str(Document.model_fields["schema_version"].default),
            "description": "Any worker answers for every URL, and so does `pagecover serve`.",
        },
        "servers": [{"url": f"http://{default.host}:{default.port}"}],
        "security": [{"token": []}, {}],
        "paths": {
            "/preview": {"post": _preview()},
            "/recrawl/check": {
                "post": _post("check", "Which URLs are due", CheckRequest, CheckResponse)
            },
            "/recrawl/record": {"post": _post("record", "One URL's record", Question, Memory)},
            "/pictures/{name}": {"get": _picture()},
            "/healthz": {"get": _probe("health", "Whether it can make progress")},
            "/readyz": {"get": _probe("readiness", "Whether it can answer now")},
            "/metrics": {"get": _get("metrics", "Prometheus metrics", "text/plain", 401, 403)},
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "`web.token`, if set."}
            },
        },
    }


def _preview() -> Json:
    operation = _post("preview", "A page's document", PageEvent, Document)
    operation["description"] = (
        "The remembered document if the page is not due, and else a new one, which is also "
        "published. pagecover fetches the page unless the event has a body, a content type or a "
        "status other than 200. An event with an `action` is refused."
    )
    responses, codes = operation["responses"], defaultdict[int, list[str]](list)
    responses["200"]["headers"] = {
        RESULT_HEADER: {"schema": _TEXT | {"enum": ["remembered", "new"]}}
    }
    for code, status in STATUSES.items():
        codes[status].append(f"`{code}`")
    for status, names in codes.items():
        description, schema = f"The `code` is {' or '.join(names)}.", _ref(PreviewError)
        if status in _ERRORS:
            description += f" With no `code`: {_ERRORS[status]}"
            schema = {"anyOf": [schema, _ref(Error)]}
        responses[str(status)] = _error(status, description, schema)
    operation["responses"] = dict(sorted(responses.items()))
    return operation


def _picture() -> Json:
    name = {"name": "name", "in": "path", "required": True, "schema": _TEXT}
    name["description"] = "What follows the last slash in a rendition's `key`."
    operation = _get("picture", "A stored rendition", "image/*", 401, 403, 404, 503)
    return operation | {"parameters": [name]}


def _probe(name: str, summary: str) -> Json:
    operation = _get(name, summary, "text/plain")
    operation["responses"]["503"] = {"description": "It cannot.", "content": {"text/plain": {}}}
    return operation | {"security": []}


def _get(name: str, summary: str, media_type: str, *errors: int) -> Json:
    return _operation(name, summary, {media_type: {}}, errors)


def _post(name: str, summary: str, asked: type[BaseModel], answer: type[BaseModel]) -> Json:
    operation = _operation(name, summary, _json(_ref(answer)), (400, 401, 403, 413, 503))
    return operation | {"requestBody": {"required": True, "content": _json(_ref(asked))}}


def _operation(name: str, summary: str, content: Json, errors: tuple[int, ...]) -> Json:
    responses = {"200": {"description": f"{summary}.", "content": content}}
    responses |= {str(status): _error(status, _ERRORS[status], _ref(Error)) for status in errors}
    return {"operationId": name, "summary": summary, "responses": responses}


def _error(status: int, description: str, schema: Json) -> Json:
    response = {"description": description, "content": _json(schema)}
    if status in (429, 503):
        response["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    return response


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def _ref(model: type[BaseModel]) -> Json:
    return {"$ref": f"#/components/schemas/{model.__name__}"}

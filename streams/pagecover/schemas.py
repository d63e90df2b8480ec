"""`python -m pagecover.schemas DIR` writes the JSON Schemas, AsyncAPI and OpenAPI files."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema

from pagecover.config import Config
from pagecover.config.kafka import Topics
from pagecover.config.values import Size
from pagecover.descriptions import descriptions
from pagecover.events.due import Due
from pagecover.events.outcomes import DeadLetter, Document, Skip
from pagecover.events.page import PageEvent
from pagecover.recrawl.advice import CheckRequest, CheckResponse
from pagecover.web.openapi import openapi

# What pagecover reads is described as it validates it, and what it writes as it serialises it.
MODELS: dict[str, tuple[type[BaseModel], JsonSchemaMode]] = {
    "page": (PageEvent, "validation"),
    "document": (Document, "serialization"),
    "skip": (Skip, "serialization"),
    "due": (Due, "serialization"),
    "dead-letter-headers": (DeadLetter, "serialization"),
    "recrawl-check-request": (CheckRequest, "validation"),
    "recrawl-check-response": (CheckResponse, "serialization"),
    "config": (Config, "validation"),
}


class _Described(GenerateJsonSchema):
    """Fields have their docstrings, and no titles."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        body, model = super().model_schema(schema), schema["cls"]
        for name, text in descriptions(model).items():
            body["properties"][model.model_fields[name].alias or name]["description"] = text
        return body

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _Draft7(_Described):
    """AsyncAPI's tools, and most editors, read this draft."""

    schema_dialect = "http://json-schema.org/draft-07/schema#"

    def generate(
        self, schema: core_schema.CoreSchema, mode: JsonSchemaMode = "validation"
    ) -> JsonSchemaValue:
        body = super().generate(schema, mode)
        definitions = {"definitions": body.pop("$defs")} if "$defs" in body else {}
        return {"$schema": self.schema_dialect, **body, **definitions}

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        default = super().get_default_value(schema)
        if isinstance(default, BaseModel):
            return {}  # a section's keys state their own defaults
        return str(default) if isinstance(default, Size) else default


def json_schema(name: str) -> JsonSchemaValue:
    model, mode = MODELS[name]
    schema = model.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=_Draft7, mode=mode
    )
    if model is DeadLetter:  # a header holds its number as text
        for header in schema["properties"].values():
            if header["type"] == "integer":
                header |= {"type": "string", "pattern": "^-?[0-9]+$"}
    return schema


def asyncapi() -> dict[str, Any]:
    """From the worker's side, under the default topic names."""
    by_id = {"kafka": {"key": {"type": "string", "description": "The outcome's `id`."}}}
    messages: dict[str, dict[str, Any]] = {
        "pages": {
            "payload": _ref("page"),
            "description": "The key may be anything, or absent. Keyed by URL, pages stay in order.",
        },
        "documents": {"payload": _ref("document"), "bindings": by_id},
        "skipped": {"payload": _ref("skip"), "bindings": by_id},
        "due": {"payload": _ref("due"), "description": "Keyed by the URL."},
        "dead_letter": {
            "contentType": "application/octet-stream",
            "headers": _ref("dead-letter-headers"),
            "description": "The original key and value, untouched. Headers are UTF-8 text.",
        },
    }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "pagecover",
            "version": str(Document.model_fields["schema_version"].default),
            "description": "Every page is answered, at least once, on one of the other channels.",
        },
        "defaultContentType": "application/json",
        "servers": {"kafka": {"host": Config().kafka.brokers[0], "protocol": "kafka"}},
        "channels": {
            role: {
                "address": topic,
                "description": descriptions(Topics)[role],
                "messages": {role: messages[role]},
            }
            for role, topic in Topics()
        },
        "operations": {
            role: {
                "action": "receive" if role == "pages" else "send",
                "channel": {"$ref": f"#/channels/{role}"},
            }
            for role in messages
        },
    }


def _ref(name: str) -> dict[str, str]:
    return {"$ref": f"./{name}.schema.json"}


def generate() -> dict[str, str]:
    """Each file's name and text."""
    files = {f"{name}.schema.json": json_schema(name) for name in MODELS}
    files["asyncapi.json"] = asyncapi()
    files["openapi.json"] = openapi(_Described)
    return {name: json.dumps(body, indent=2) + "\n" for name, body in files.items()}


def main(arguments: list[str]) -> None:
    if len(arguments) != 1 or arguments[0].startswith("-"):
        sys.exit("usage: python -m pagecover.schemas DIR")
    folder = Path(arguments[0])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in generate().items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])

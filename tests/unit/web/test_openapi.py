"""`tests.support.serving.call` checks real answers against the file. This checks the routes."""

import json
import re

from aiohttp import web
from jsonschema import Draft202012Validator

from tests.support.manual import page
from tests.support.serving import OPENAPI


async def test_it_describes_every_route_but_the_inspectors_own(serve, monkeypatch):
    apps, runner = [], web.AppRunner
    monkeypatch.setattr(web, "AppRunner", lambda app, **kw: apps.append(app) or runner(app, **kw))
    await serve()
    routes = {
        (route.method.lower(), route.resource.canonical)
        for route in apps[0].router.routes()
        if route.method != "HEAD"
        and not isinstance(route.resource, web.StaticResource)
        and ".inspector." not in route.handler.__module__
    }
    described = {(method, path) for path, item in OPENAPI["paths"].items() for method in item}
    assert described == routes | {("get", "/pictures/{name}")}


def test_its_schemas_are_valid_and_each_is_used():
    schemas = OPENAPI["components"]["schemas"]
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    used = re.findall(r'"\$ref": "(.*?)"', json.dumps(OPENAPI))
    assert set(used) == {f"#/components/schemas/{name}" for name in schemas}


def test_the_manual_has_every_endpoint_and_error_code():
    manual = page("http.md")
    for path, item in OPENAPI["paths"].items():
        assert all(f"`{method.upper()} {path}`" in manual for method in item)
    codes = OPENAPI["components"]["schemas"]["PreviewError"]["properties"]["code"]["enum"]
    assert [code for code in codes if f"| `{code}` |" not in manual] == []

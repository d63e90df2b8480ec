"""A real `pagecover serve`, and calls whose answers must fit schemas/openapi.json."""

import fnmatch
import json
import re
import subprocess
from collections import namedtuple

from jsonschema import Draft202012Validator

from tests.support.workers import ROOT, Worker

OPENAPI = json.loads((ROOT / "schemas/openapi.json").read_text())
Reply = namedtuple("Reply", "status result body")


class Server(Worker):
    def start(self):
        file = self.directory / "config.json"
        file.write_text(json.dumps(self.config))
        command = [*self.command, "serve", "--config", file, "--work-dir", self.work_dir]
        with self.log_file.open("ab") as log, self._printed.open("ab") as printed:
            self.process = subprocess.Popen(command, stdout=printed, stderr=log, cwd=ROOT)
        return self

    def documents(self, url):
        printed = map(json.loads, self._printed.read_bytes().split(b"\n")[:-1])
        return [document for document in printed if document["url"] == url]

    @property
    def _printed(self):
        return self.directory / "documents.jsonl"


def validate(instance, schema):
    Draft202012Validator(schema | {"components": OPENAPI["components"]}).validate(instance)


async def call(http, server, path, body=None, headers=None):
    """A POST if there is a `body`. The server's token is sent unless there are `headers`."""
    if headers is None and (token := server.config["web"].get("token")):
        headers = {"Authorization": f"Bearer {token}"}
    method = "get" if body is None else "post"
    data = json.dumps(body) if isinstance(body, dict) else body
    async with http.request(method, server.url + path, data=data, headers=headers) as response:
        answer = await response.read()
    operation = OPENAPI["paths"][re.sub(r"(?<=^/pictures/).*", "{name}", path)][method]
    described = operation["responses"][str(response.status)]
    ((media_type, content),) = described["content"].items()
    assert fnmatch.fnmatch(response.content_type, media_type)
    assert all(name in response.headers for name in described.get("headers", ()))
    if "schema" in content:
        validate(answer := json.loads(answer), content["schema"])
    if response.status == 200 and isinstance(body, dict):
        validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
    return Reply(response.status, response.headers.get("Pagecover-Result"), answer)

"""The shipped rules and dashboard, in a real Prometheus that scrapes a real worker."""

import json
import re
import socket
from contextlib import suppress

from ruamel.yaml import YAML

from infra.stack import Server, conda_program
from tests.support.manual import page
from tests.support.workers import ROOT, until

MONITORING = ROOT / "infra/monitoring"
TOKEN = "correct-horse"
VARIABLES = {"$instance": ".*", "$__rate_interval": "1m", "$__range": "1h"}
RULES = YAML(typ="safe").load(MONITORING / "alerts.yml")["groups"][0]["rules"]
PANELS = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
QUERIES = [
    re.sub(r"\$\w+", lambda found: VARIABLES[found[0]], target["expr"])
    for panel in PANELS
    for target in panel["targets"]
]


class Prometheus(Server):
    """With the shipped config, made quicker and pointed at `target`."""

    def __init__(self, directory, target, http):
        super().__init__(directory)
        self._http = http
        config = YAML(typ="safe").load(MONITORING / "prometheus.yml")
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
        config["scrape_configs"][0] |= {
            "static_configs": [{"targets": [target]}],
            "authorization": {"credentials": TOKEN},
        }
        (self.directory / "prometheus.yml").write_text(json.dumps(config))

    def command(self):
        address = f"--web.listen-address=127.0.0.1:{self.port}"
        return [conda_program("prometheus", "prometheus"), address]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return "ready to receive" in self.output()
        return False

    async def api(self, path, **params):
        url = f"http://127.0.0.1:{self.port}/api/v1/{path}"
        async with self._http.get(url, params=params) as response:
            assert response.status == 200, await response.text()
            return (await response.json())["data"]

    async def has(self, query):
        return bool((await self.api("query", query=query))["result"])

    async def alerts(self, *names):
        """Wait until just these are pending or firing."""

        async def raised():
            alerts = (await self.api("alerts"))["alerts"]
            assert not any("<error" in alert["annotations"]["summary"] for alert in alerts)
            return {alert["labels"]["alertname"] for alert in alerts} == set(names)

        await until(raised, 60, names)


async def test_every_query_has_data_and_alerts_follow_the_worker(stream, origin, tmp_path, http):
    worker = await stream.worker(web={"token": TOKEN}).ready()

    async def visit(path, picture):
        body = f'<meta property="og:image" content="{picture}">'
        await stream.ask({"url": origin.url + path, "body": body})

    with Prometheus(tmp_path / "prometheus", worker.url.removeprefix("http://"), http) as server:
        for path in ("/1", "/2"):
            await visit(path, origin.picture("/a.jpg"))
        expressions = " ".join([*QUERIES, *(rule["expr"] for rule in RULES)])
        selectors = set(re.findall(r"\w+\{[^}]*\}", expressions))
        for query in [*(each for each in selectors if "failed" not in each), *QUERIES]:
            await until(lambda query=query: server.has(query), 30, query)
        await server.alerts()

        for number in range(3):
            await visit(f"/busy/{number}", origin.serve(f"/{number}.jpg", status=503))
            await stream.topics.publish(b"not an event")
            await until(lambda n=number: server.has(f"pagecover_dead_letters_total > {n}"))
        await stream.ask({"url": origin.url + "/1", "body": "<title>No picture", "force": True})
        challenge = {"body": "<title>Wait", "headers": {"cf-mitigated": "challenge"}, "force": True}
        await stream.ask({"url": origin.url + "/2"} | challenge)
        await until(lambda: server.has('pagecover_owed_pictures{state="failed"} == 3'))
        spoilt = ["PagecoverManyDeadLetters", "PagecoverPicturesFailing"]
        spoilt += ["PagecoverPagesLosingPictures", "PagecoverManyWalls"]
        await server.alerts(*spoilt)
        shown = (await worker.get("/metrics"))[1]
        worker.kill()
        await server.alerts(*spoilt, "PagecoverWorkerDown", "PagecoverNoWorkerReady")

        (group,) = (await server.api("rules"))["groups"]
        assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)

    manual = page("monitoring.md")
    metrics = re.findall(r"# TYPE (pagecover_\w+)(?<!_created) ", shown)
    names = [*metrics, *(rule["alert"] for rule in RULES)]
    assert [name for name in names if f"`{name}`" not in manual] == []

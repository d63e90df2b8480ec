"""The README's walk-through and example, run from the page itself."""

import json
import shlex
from contextlib import ExitStack

from tests.support.clients import answers
from tests.support.commands import CLEAN, parsed, run, shell, started
from tests.support.manual import examples, replaced
from tests.support.workers import Worker


def like(real, shown):
    """Only as much of `real` as is shown. In text, `…` stands for any middle."""
    if isinstance(shown, dict):
        return {name: like(real[name], value) for name, value in shown.items()}
    if isinstance(shown, list):
        return [like(*pair) for pair in zip(real, shown, strict=True)]
    if isinstance(shown, str) and "…" in shown:
        start, end = shown.split("…")
        return shown if real.startswith(start) and real.endswith(end) else real
    return real


async def test_the_walk_through_and_the_example_give_what_is_shown(
    stack_config, origin, tmp_path, wget
):
    # The tests' own stack stands in for `make stack`, and their interpreter for `.venv`.
    _, _, setup, start_worker, start_site, crawl = examples("README.md", "sh")
    variable, networks = shlex.split(setup.splitlines()[1], comments=True)[1].split("=")
    worker = Worker(stack_config, tmp_path)  # for its settings and its HTTP client
    settings = {name: worker.config[name] for name in ("kafka", "objectStore", "web")}
    (tmp_path / ".stack").mkdir()
    (tmp_path / ".stack/pagecover.json").write_text(json.dumps(settings))
    environment = CLEAN | {variable: networks}

    with ExitStack() as terminals:

        def terminal(command):
            _, *arguments = shlex.split(command.replace("8000", "0"))
            return terminals.enter_context(started(tmp_path, *arguments, env=environment))

        terminal(start_worker)
        site = terminal(start_site).stdout.readline().strip()
        *publish, tail = replaced(crawl, {"http://127.0.0.1:8000": site}).splitlines()
        shell(tmp_path, "\n".join(publish), wget)
        await answers(worker, site, 9)
        documents = parsed(shell(tmp_path, f"{tail} --count 9", wget))
        assert [each["image_status"] for each in documents].count("ok") == 7
        assert "The old lighthouse shines again" in (await worker.get("/"))[1]

        origin.picture("/lamp.jpg", 1200, 800)
        ours = {
            "https://example.com": origin.url,
            "pagecover/9f2c": f"{settings['kafka']['appId']}/",
        }
        given, shown = (json.loads(replaced(each, ours)) for each in examples("README.md", "json"))
        run(tmp_path, "publish", "-", "--config=.stack/pagecover.json", input=json.dumps(given))
        (document,) = await answers(worker, origin.url, 1)
        assert like(document, shown) == shown

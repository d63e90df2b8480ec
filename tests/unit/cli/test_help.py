"""Help, and the page of the manual that lists the commands."""

import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
from typer.testing import CliRunner

from pagecover.cli import app
from tests.support.commands import shell, started
from tests.support.manual import examples, page, replaced

MANUAL = (page("commands.md") + page("operating.md")).lower()
COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    assert f"Example: pagecover {name}" in CliRunner().invoke(app, [name, "--help"]).output


def test_the_version_is_the_packages():
    assert CliRunner().invoke(app, ["--version"]).output == f"pagecover {version('pagecover')}\n"


def test_help_imports_nothing_heavy():
    script = "import sys, pagecover.cli; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not modules & {"aiohttp", "aiokafka", "asyncio", "faust", "pydantic", "pyvips"}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_has_every_command_and_option(name):
    assert f"\n## {name}\n" in MANUAL
    options = [each.opts[0] for each in COMMANDS[name].params if each.opts[0].startswith("--")]
    assert [option for option in options if f"`{option}" not in MANUAL] == []


def test_the_manuals_examples_run(tmp_path, wget):
    script = "".join(examples("commands.md", "sh"))
    with started(tmp_path, "demo", "--serve") as site:
        ours = {"http://127.0.0.1:8000": site.stdout.readline().strip()}
        shell(tmp_path, replaced(script, ours), wget)
    assert (tmp_path / "documents.jsonl").read_text().count('"image_status":"ok"') == 7

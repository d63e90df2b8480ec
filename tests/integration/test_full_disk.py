"""A command that starts on a full disk says so in one line, and exits 3."""

import resource

import pytest

from pagecover import kafka
from pagecover.config.load import parse_config
from tests.support import clients, commands

# Python would cache a module cut short.
ENVIRONMENT = commands.ENVIRONMENT | {"PYTHONDONTWRITEBYTECODE": "1"}


def on_a_full_disk(directory, *arguments, room=0):
    """No file may grow past `room`, and standard output is such a file."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with (directory / "output").open("w") as output:
        done = commands.run(directory, *arguments, stdout=output, preexec_fn=limit, env=ENVIRONMENT)
    said = [line for line in done.stderr.splitlines() if not line.startswith("{")]  # not the log
    assert len(said) == 1, (done.returncode, done.stderr)
    assert said[0].startswith("pagecover: ")
    return done.returncode


@pytest.mark.parametrize(
    "arguments",
    [("check-config",), ("demo",), ("enrich", "pages.jsonl"), ("explain", "pages.jsonl")],
    ids=lambda arguments: arguments[0],
)
def test_a_command_with_no_server(tmp_path, arguments):
    (tmp_path / "pages.jsonl").write_text(commands.event(1))
    assert on_a_full_disk(tmp_path, *arguments) == 3


@pytest.mark.parametrize("room", [0, 1000], ids=["no room", "no room for the table"])
def test_a_worker(stack_config, tmp_path, room):
    config = clients.configured(
        stack_config | {"web": {"port": 0}, "limits": {"pagesInFlight": 10}}, tmp_path
    )
    assert on_a_full_disk(tmp_path, "worker", *config, room=room) == 3


async def test_the_commands_that_read_kafka(stack_config, tmp_path):
    config = parse_config(stack_config)
    async with kafka.connected(config.kafka) as admin:
        await kafka.provision(admin, config)
    names = config.kafka.topics
    await clients.write(config, names.dead_letter, clients.dead_letter(config, b"{}"))
    for arguments in (("tail", "--no-follow"), ("replay", "--dry-run"), ("prune",)):
        assert (
            on_a_full_disk(tmp_path, *arguments, *clients.configured(stack_config, tmp_path)) == 3
        )

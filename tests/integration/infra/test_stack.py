"""`python -m infra.stack`, as `make stack` and `make demo-stream` run it."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from infra.stack import Kafka, Minio, Stack, StackError, free_port
from infra.stack.__main__ import clear
from pagecover.config import Config

ROOT = Path(__file__).parents[3]
COMMAND = [sys.executable, "-m", "infra.stack"]


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.fixture
def running(tmp_path):
    """A stack that has said that it is ready, and the processes under it."""
    command = [*COMMAND, "--dir", tmp_path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        assert any("Ctrl-C" in line for line in process.stdout)
        yield process, psutil.Process(process.pid).children(recursive=True)
        process.kill()


def survivors(processes):
    _, alive = psutil.wait_procs(processes, timeout=5)
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_the_config_is_there_for_as_long_as_the_servers(running, tmp_path):
    process, servers = running
    file = tmp_path / "pagecover.json"
    host, port = Config.model_validate_json(file.read_text()).kafka.brokers[0].split(":")
    socket.create_connection((host, int(port))).close()

    second = run("--dir", tmp_path)
    assert (second.returncode, second.stderr) == (1, f"A stack is already running in {tmp_path}.\n")
    assert file.exists()

    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    assert not file.exists()
    assert survivors(servers) == []


@pytest.mark.parametrize("name", ["servers", "pagecover.json"])
def test_only_what_a_stack_left_is_removed(tmp_path, name):
    paths = tmp_path, tmp_path / "pagecover.json", tmp_path / "servers"
    make = (tmp_path / name).mkdir if name == "servers" else (tmp_path / name).touch
    make()
    with pytest.raises(StackError, match=f"{name} is in the way"):
        clear(*paths)
    (tmp_path / name).rename(tmp_path / "kept")
    clear(*paths)
    make()
    clear(*paths)
    assert not (tmp_path / name).exists()


def test_the_servers_die_with_a_killed_parent(running):
    process, servers = running
    assert {"java", "minio"} <= {server.name() for server in servers}
    process.kill()
    assert survivors(servers) == []


def test_a_command_gets_a_temporary_stack_and_gives_its_exit_code():
    done = run("--", "sh", "-c", 'echo "$0"; cat "$0"; exit 7', "{config}")
    file, config = done.stdout.split("\n", 1)
    assert done.returncode == 7
    assert set(json.loads(config)) == {"kafka", "objectStore"}
    assert not Path(file).parent.exists()


def test_a_tests_config_is_valid_and_names_nothing_shared(stack_config):
    config = Config.model_validate(stack_config)
    names = [
        *config.kafka.topics.model_dump(exclude_none=True).values(),
        config.object_store.bucket,
    ]
    assert all(name.startswith(config.kafka.app_id) for name in names)


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StackError, match=f"port {port} is in use"):
            Minio(tmp_path, port).start()


def test_a_stack_that_loses_the_race_for_a_port_moves(monkeypatch):
    prepare, lost = Kafka.command, []

    def prepare_while_a_rival_listens(kafka):
        if not lost:
            lost.append(kafka.port)
            rivals.enter_context(socket.create_server(("127.0.0.1", kafka.port)))
        return prepare(kafka)

    monkeypatch.setattr(Kafka, "command", prepare_while_a_rival_listens)
    with ExitStack() as rivals, Stack() as stack:
        assert all(server.running for server in stack.servers)
        assert stack.config()["kafka"]["brokers"] != [f"127.0.0.1:{lost[0]}"]


def test_two_processes_never_both_get_a_preferred_port():
    def choice_of_another(port):
        code = f"from infra.stack import free_port; print(free_port({port}))"
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))

    port = choice_of_another(None)
    assert choice_of_another(port) == port
    assert free_port(port) == port
    assert choice_of_another(port) != port


def test_a_server_that_cannot_start_says_why(tmp_path):
    with pytest.raises(StackError, match=r"(?s)Minio ended as it was starting.*credentials"):
        Minio(tmp_path, env={"MINIO_ROOT_PASSWORD": "short"}).start()

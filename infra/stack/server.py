"""A server process on loopback that can be stopped, killed and started again."""

import atexit
import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from infra.stack.errors import Command, StackError

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 30

# Below the range that systems give to outgoing connections, one of which could otherwise take
# the port of a server that is down for a moment.
_PORTS = range(20_000, 32_000)
_given_ports: set[int] = set()
_claims = contextlib.ExitStack()
atexit.register(_claims.close)

# Its input is a pipe from this process, which closes however this process ends.
_LIFELINE = ["/bin/sh", "-c", "read _; kill -KILL 0"]


class PortTaken(StackError):
    """Another program listens where a server was to."""


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def free_port(preferred: int | None = None) -> int:
    """A loopback port that nothing listens on, and that this process has not been given before."""
    port = preferred if preferred and _claim(preferred) else None
    while port is None or port in _given_ports or not is_free(port):
        port = random.SystemRandom().choice(_PORTS)  # tests seed the shared generator
    _given_ports.add(port)
    return port


def _claim(port: int) -> bool:
    """Hold the UDP port of that number, so that stacks which start together choose differently."""
    try:
        _claims.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((HOST, port))
    except OSError:
        return False
    return True


class Server(ABC):
    """Keeps its data and its log in `directory`, and never outlives the process that started it."""

    def __init__(self, directory: Path, port: int | None = None) -> None:
        self.directory = directory.absolute()
        self.port = port or free_port()
        self.log_file = self.directory / "server.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._lifeline: subprocess.Popen[bytes] | None = None
        self._log_start = 0
        self.directory.mkdir(parents=True, exist_ok=True)

    @abstractmethod
    def command(self) -> Command:
        """Prepare the directory and return the command that runs the server."""

    @abstractmethod
    def answers(self) -> bool:
        """Whether the server is ready for clients."""

    def environment(self) -> dict[str, str]:
        """The server's variables. The user's own would change how it behaves."""
        return {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(self.directory)}

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        if self._process is None:
            raise StackError(f"{self.name} is not running.")
        return self._process.pid

    def output(self) -> str:
        """What the server has logged since it was last started."""
        return self.log_file.read_bytes()[self._log_start :].decode(errors="replace")

    def start(self) -> None:
        """Return once the server answers. It keeps its port and data from one start to the next."""
        start_together(self)

    def stop(self) -> None:
        """Shut down cleanly."""
        if self._process is not None:
            self._process.terminate()
            self._process.send_signal(signal.SIGCONT)  # a test may have frozen it
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        """End at once, as in a crash."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
        if self._lifeline is not None:
            os.killpg(self._lifeline.pid, signal.SIGKILL)  # and whatever the server started
            self._lifeline.communicate()
        self._process = self._lifeline = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _launch(self) -> None:
        self.kill()  # clears up after a server that ended by itself
        if not is_free(self.port):
            raise PortTaken(f"{self.name} cannot start: port {self.port} is in use.")
        command = self.command()
        self._lifeline = subprocess.Popen(_LIFELINE, stdin=subprocess.PIPE, process_group=0)
        with self.log_file.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                command,
                cwd=self.directory,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self._lifeline.pid,
            )

    def _has_started(self) -> bool:
        if self.running:
            return self.answers()
        if "already in use" in self.output():
            raise PortTaken(f"{self.name} cannot start: another program took its port.")
        raise StackError(f"{self.name} ended as it was starting.", self.output())


def start_together(*servers: Server) -> None:
    """Start all that are down, or none. No node of a cluster answers before most are up."""
    starting = down = [server for server in servers if not server.running]
    try:
        for server in down:
            server._launch()
        deadline = time.monotonic() + START_SECONDS
        while starting := [server for server in starting if not server._has_started()]:
            if time.monotonic() > deadline:
                late = starting[0]
                raise StackError(f"{late.name} did not answer in {START_SECONDS} s.", late.output())
            time.sleep(0.1)
    except BaseException:
        for server in down:
            server.kill()
        raise

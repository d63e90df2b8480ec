"""Real Kafka and MinIO on loopback, without Docker. Both start empty."""

import argparse
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from filelock import FileLock, Timeout

from infra.stack import Stack, StackError

DEFAULT_DIRECTORY = Path(".stack")


def write_config(stack: Stack, file: Path) -> None:
    """Whoever waits for `file` sees all of it or none. Only its owner can read the secret key."""
    draft = file.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(stack.config(), indent=2) + "\n")
    draft.replace(file)


def clear(directory: Path, config: Path, data: Path) -> None:
    """Remove what the last stack left, and nothing of anyone else's."""
    claim = directory / ".pagecover-stack"
    is_ours = directory == DEFAULT_DIRECTORY or claim.exists()
    for path in (config, data):
        if path.exists() and not is_ours:
            raise StackError(f"{path} is in the way: remove it, or choose another --dir.")
    claim.touch()
    config.unlink(missing_ok=True)
    shutil.rmtree(data, ignore_errors=True)


def serve(directory: Path) -> None:
    """Run on the usual ports, where they are free, until interrupted."""
    config, data = directory / "pagecover.json", directory / "servers"
    clear(directory, config, data)
    print("Starting Kafka and MinIO", file=sys.stderr)
    with Stack(kafka_port=9092, minio_port=9000, directory=data) as stack:
        try:
            write_config(stack, config)
            print(f"Kafka   {stack.kafka.address()}\nMinIO   {stack.minio.endpoint}")
            print(f"Config  {config}\nPress Ctrl-C to stop.", flush=True)
            while all(server.running for server in stack.servers):
                time.sleep(0.5)
            ended = next(server for server in stack.servers if not server.running)
            raise StackError(f"{ended.name} has ended.", ended.output())
        finally:
            config.unlink(missing_ok=True)


def run_against_stack(command: list[str]) -> int:
    """Run `command` beside a stack of its own, and return its exit code."""
    if shutil.which(command[0]) is None:
        raise StackError(f"There is no program named {command[0]}.")
    print("Starting Kafka and MinIO", file=sys.stderr)
    with Stack() as stack:
        config = stack.directory / "pagecover.json"
        write_config(stack, config)
        words = [word.replace("{config}", str(config)) for word in command]
        with subprocess.Popen(words) as process:
            try:
                code = process.wait()
            finally:
                process.terminate()  # it may need the servers while it winds down
                process.wait()
    return code if code >= 0 else 128 - code


def main() -> int | str:
    parser = argparse.ArgumentParser(prog="python -m infra.stack", description=__doc__)
    parser.add_argument(
        "--dir", type=Path, default=DEFAULT_DIRECTORY, help="for the config, data and logs (.stack)"
    )
    parser.add_argument(
        "command",
        nargs="*",
        help="after --, a command to run against a temporary stack; {config} is its config file",
    )
    arguments = parser.parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        if arguments.command:
            return run_against_stack(arguments.command)
        arguments.dir.mkdir(parents=True, exist_ok=True)
        with FileLock(arguments.dir / "lock", timeout=0):
            serve(arguments.dir)
    except KeyboardInterrupt:
        return 130 if arguments.command else 0
    except Timeout:
        return f"A stack is already running in {arguments.dir}."
    except (StackError, OSError) as error:
        return str(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())

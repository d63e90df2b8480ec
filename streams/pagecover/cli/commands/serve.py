"""`pagecover serve`."""

import contextlib
import sys

from pagecover.cli.options import DEFAULT_WORK_DIR, ConfigFiles, WorkDir
from pagecover.errors import ConfigError


def serve(config: ConfigFiles = None, work_dir: WorkDir = DEFAULT_WORK_DIR) -> None:
    """Serve the inspector, /preview and /recrawl/check over a work directory, with no Kafka.

    New documents go to standard output, and logs to standard error. It runs until SIGTERM.

    Example: pagecover serve >> documents.jsonl
    """
    import uvloop

    from pagecover import logs
    from pagecover.batch.outputs import Outputs
    from pagecover.batch.serve import serve
    from pagecover.config.load import load_config

    settings = load_config(config or ())
    if not sys.stdout:
        raise ConfigError("standard output is closed")
    logs.setup(json=not sys.stderr.isatty())
    with contextlib.closing(Outputs(sys.stdout.fileno(), work_dir)) as outputs:
        uvloop.run(serve(settings, work_dir, outputs))

"""The peers: installed on demand in the user's cache, and run with `enrich`'s arguments."""

import json
import os
import shutil
import sys
from hashlib import sha256
from pathlib import Path

from infra.stack.cache import cached
from infra.stack.errors import run

HERE = Path(__file__).parent


def _installed(name, manifest, *commands):
    def install(folder):
        shutil.copy(HERE / manifest, folder)
        for command in commands:
            run(f"install the {name} peers", command, os.environ, folder)

    version = sha256((HERE / manifest).read_bytes()).hexdigest()[:12]
    return cached(f"bench-{name}-{version}", install)


def python():
    """The interpreter that has the Python peers and scikit-image."""
    create = [sys.executable, "-m", "venv", "venv"]
    fill = ["venv/bin/python", "-m", "pip", "install", "-r", "requirements.txt"]
    return _installed("python", "requirements.txt", create, fill) / "venv/bin/python"


def commands():
    """Each peer's command line, by the name that reports show."""
    script = HERE / "python_peer.py"
    pins = dict(line.split("==") for line in (HERE / "requirements.txt").read_text().split())
    found = {"og:image script": [sys.executable, script, "og_image"]}
    for name in ("trafilatura", "newspaper4k"):
        found[f"{name} {pins[name]} + pyvips"] = [python(), script, name]
    if not shutil.which("npm"):
        print("metascraper is not measured: it needs Node.js and npm")
        return found
    modules = _installed("node", "package.json", ["npm", "install", "--ignore-scripts"])
    modules /= "node_modules"
    version = json.loads((modules / "metascraper/package.json").read_text())["version"]
    # RE2 is a native add-on that only an install script can build.
    node = ["env", f"NODE_PATH={modules}", "METASCRAPER_RE2=false", "node"]
    return found | {f"metascraper {version} + sharp": [*node, HERE / "node_peer.js"]}

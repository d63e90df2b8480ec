"""Other systems, imitated by hiding and restricting what only Linux has."""

import os
import subprocess
import sys

import pytest

from tests.support import commands

WINDOWS = """
import sys
sys.modules.update(dict.fromkeys(["resource", "fcntl", "uvloop"]))
"""
MACOS = """
import asyncio, ctypes, os, pathlib, resource, select, selectors, sys

def setrlimit(kind, limits, real=resource.setrlimit):
    if kind == resource.RLIMIT_DATA or (kind == resource.RLIMIT_NOFILE and limits[0] > 10_240):
        raise ValueError("current limit exceeds maximum limit")
    real(kind, (min(limits[0], hard), hard) if kind == resource.RLIMIT_NOFILE else limits)

def getrlimit(kind, real=resource.getrlimit):
    return real(kind)[0], resource.RLIM_INFINITY

def open_path(path, *args, real=pathlib.Path.open, **options):
    if str(path).startswith(("/proc/", "/sys/")):
        raise FileNotFoundError(path)
    return real(path, *args, **options)

hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
resource.setrlimit, resource.getrlimit, pathlib.Path.open = setrlimit, getrlimit, open_path
vars(os).pop("sched_getaffinity", None)
vars(selectors).pop("PollSelector", None)
"""


def python(directory, system, *arguments):
    """`sitecustomize` reaches the sandbox processes too."""
    (directory / "sitecustomize.py").write_text(system)
    path = os.pathsep.join([str(directory), *sys.path])
    options = {"env": commands.CLEAN | {"PYTHONPATH": path}, "cwd": directory, "timeout": 150}
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_the_library_works_on_macos(tmp_path, origin):
    image = origin.picture("/lead.jpg")
    page = origin.page("/story", f'<meta property="og:image" content="{image}">')
    program = f"""
import pagecover, pagecover.process, resource
config = {{"fetch": {{"allowNetworks": ["127.0.0.1/32"]}}}}
pagecover.process.tune()
print(pagecover.best_image_sync({page!r}, config=config).src)
print(resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 256)
"""
    done = python(tmp_path, MACOS, "-c", program)
    assert (done.stdout.split(), done.stderr) == ([image, "True"], "")


def test_on_windows_every_name_imports_and_a_call_refuses(tmp_path, origin):
    program = f"""
from pagecover import *
try:
    best_image_sync({origin.url!r})
except ConfigError as error:
    print(error)
"""
    done = python(tmp_path, WINDOWS, "-c", program)
    assert ("WSL" in done.stdout, done.stderr) == (True, "")


@pytest.mark.parametrize("command", ["worker", "enrich"])
def test_on_windows_a_command_refuses_in_one_line(tmp_path, command):
    done = python(tmp_path, WINDOWS, "-m", "pagecover", command)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "WSL" in line) == (2, True)

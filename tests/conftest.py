"""Settings and outside programs for every test."""

import shutil
import signal

import pytest
from hypothesis import settings

from infra import stack

pytest_plugins = ["tests.support.fixtures"]

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def chromium():
    """The path to give Playwright as `executable_path`."""
    return str(stack.chromium())


@pytest.fixture(scope="session")
def wget():
    return shutil.which("wget") or str(stack.conda_program("wget", "wget"))

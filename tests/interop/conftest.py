"""The tests here need the network, Python and Node, so `cargo test` leaves them to `.ci/run`.

They find `a2a-tck` on the path.
"""

import json
import subprocess

import pytest


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="rewrite the files in expected/")


@pytest.fixture
def serve_options():
    """A test's parameter of this name takes its place."""
    return []


@pytest.fixture
def fixture_url(serve_options):
    command = ["a2a-tck", "serve", "--port", "0", "--json", *serve_options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()

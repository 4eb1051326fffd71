"""Fixtures that give each test its own mock agent, inside one `a2a-tck serve` process."""

import json
import os
import subprocess
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest


def request(method: str, url: str, body: bytes | None = None) -> Any:
    """Calls the control API and returns its JSON, if it sent any."""
    with urllib.request.urlopen(urllib.request.Request(url, body, method=method)) as response:
        return json.loads(response.read() or "null")


@dataclass
class MockAgent:
    """One agent. Give `url` to the client under test."""

    url: str
    control: str

    def add_trouble(self, **trouble: object) -> None:
        request("POST", f"{self.control}/trouble", json.dumps(trouble).encode())

    def release(self, gate: str) -> None:
        request("POST", f"{self.control}/gates/{gate}/release")

    def requests(self, operation: str) -> list[dict[str, Any]]:
        return list(request("GET", f"{self.control}/journal?operation={operation}")["requests"])


@pytest.fixture(scope="session")
def control_url() -> Iterator[str]:
    command = [os.environ.get("A2A_TCK", "a2a-tck"), "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield json.loads(server.stdout.readline())["control"]
        finally:
            server.terminate()


@pytest.fixture
def mock_agent(control_url: str) -> Iterator[Callable[[Path], MockAgent]]:
    """Makes agents from script files, and deletes them after the test."""
    agents: list[MockAgent] = []

    def create(script: Path) -> MockAgent:
        made = request("POST", f"{control_url}/agents", script.read_bytes())
        agents.append(MockAgent(made["url"], made["control"]))
        return agents[-1]

    yield create
    for agent in agents:
        request("DELETE", agent.control)

"""The fixtures that pytest finds once the wheel is installed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import Any

import pytest

from a2a_tck_rs.mock import MockAgent, MockServer


@pytest.fixture(scope="session")
def a2a_mock_server() -> Iterator[MockServer]:
    """The one process that serves every mock agent. It starts when a test first needs it."""
    with closing(MockServer()) as server:
        yield server


@pytest.fixture
def a2a_mock(a2a_mock_server: MockServer) -> Iterator[Callable[..., MockAgent]]:
    """Makes mock A2A agents, as `MockServer.agent` does, and deletes them after the test."""
    with ExitStack() as agents:

        def make(*script: Any, **options: Any) -> MockAgent:
            return agents.enter_context(closing(a2a_mock_server.agent(*script, **options)))

        yield make

"""Mock A2A agents for tests. With pytest, use the `a2a_mock` fixture."""

from a2a_tck_rs.mock import MockAgent, MockError, MockServer

__all__ = ["MockAgent", "MockError", "MockServer"]

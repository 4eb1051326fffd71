"""A client of the control API of `a2a-tck serve`."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import ProxyHandler, Request, build_opener


class MockError(Exception):
    """The fixture refused a request, or did not start. The text names the cause and its fix."""


@dataclass(frozen=True)
class MockAgent:
    """An agent that shares nothing with any other. Give `url` to the client under test."""

    url: str
    card: str
    jsonrpc: str | None
    rest: str | None
    grpc: str | None
    control: str

    def add_trouble(self, **trouble: object) -> None:
        """Makes calls go wrong: `add_trouble(operation="SendMessage", status=503, times=1)`."""
        _call("POST", f"{self.control}/trouble", body=json.dumps(trouble).encode())

    def clear_trouble(self) -> None:
        """Ends all trouble, that of the script too."""
        _call("DELETE", f"{self.control}/trouble")

    def expire_tokens(self) -> None:
        """Expires every OAuth token that has been issued so far."""
        _call("POST", f"{self.control}/tokens/expire")

    def release(self, gate: str, task_id: str | None = None) -> int:
        """Lets the tasks at a gate go on, or one of them, and returns how many did."""
        url = f"{self.control}/gates/{quote(gate, safe='')}/release"
        return int(_call("POST", url, {"taskId": task_id})["released"])

    def requests(self, operation: str | None = None, **filters: object) -> list[dict[str, Any]]:
        """The journal, oldest first. The filters are the control API's, such as `taskId`."""
        query = {"operation": operation, **filters}
        return list(_call("GET", f"{self.control}/journal", query)["requests"])

    def close(self) -> None:
        """Deletes the agent, which ends its streams. A second call does nothing."""
        _call("DELETE", self.control, {"missingOk": "true"})


class MockServer:
    """The fixture that `$A2A_CONTROL_URL` names, as under `a2a-tck client`, or else a new one."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._control = os.environ.get("A2A_CONTROL_URL") or self._start()

    def _start(self) -> str:
        command = [_program(), "serve", "--port", "0", "--json", "--stop-on-stdin-close"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdout
        ready = self._process.stdout.readline()
        if not ready:
            self.close()
            raise MockError(f"`{command[0]} serve` did not start; its standard error says why")
        return str(json.loads(ready)["control"])

    def agent(
        self,
        script: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        quirks: Sequence[str] = (),
        faults: Sequence[str] = (),
        grpc: bool = False,
    ) -> MockAgent:
        """Makes an agent from a script's file or content, or with the built-in behaviours."""
        query: dict[str, object] = {"quirk": quirks, "fault": faults, "grpc": json.dumps(grpc)}
        body = None
        if isinstance(script, Mapping):
            body = json.dumps(script).encode()
        elif script is not None:
            body, query["file"] = Path(script).read_bytes(), os.fspath(script)
        made = _call("POST", f"{self._control}/agents", query, body)
        return MockAgent(**{name: made[name] for name in MockAgent.__dataclass_fields__})

    def close(self) -> None:
        """Stops the fixture, if this object started it."""
        if self._process:
            self._process.terminate()
            self._process.communicate()
            self._process = None


def _program() -> str:
    """The wheel's own program is found also when its virtualenv is not on the path."""
    if chosen := os.environ.get("A2A_TCK"):
        return chosen
    installed = metadata.files("a2a-tck-rs") or []
    return next((str(file.locate()) for file in installed if file.stem == "a2a-tck"), "a2a-tck")


def _call(
    method: str, url: str, query: Mapping[str, object] | None = None, body: bytes | None = None
) -> Any:
    given = {name: value for name, value in (query or {}).items() if value is not None}
    given |= {name: json.dumps(value) for name, value in given.items() if isinstance(value, bool)}
    request = Request(f"{url}?{urlencode(given, doseq=True)}", body, method=method)
    if token := os.environ.get("A2A_TCK_CONTROL_TOKEN"):
        request.add_header("Authorization", f"Bearer {token}")
    try:
        # urllib would send even a loopback request to $http_proxy.
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.loads(response.read() or "null")
    except HTTPError as refusal:
        with refusal:
            raise MockError(json.load(refusal)["error"]) from None

"""The official SDKs' clients against the fixture."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CLIENTS = {
    "python": [sys.executable, HERE / "clients/python_client.py"],
    "js": ["node", HERE / "clients/js_client.mjs"],
}


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])
@pytest.mark.parametrize("sdk", CLIENTS)
def test_every_operation_works(sdk, binding, fixture_url):
    environment = {**os.environ, "A2A_URL": fixture_url}
    command = [*CLIENTS[sdk], binding]
    output = subprocess.check_output(command, env=environment, text=True, timeout=120)
    assert output == f"{binding}: ok\n"


@pytest.mark.parametrize("sdk", CLIENTS)
def test_the_kit_finds_only_the_known_fault_of_a_client(sdk):
    command = ["a2a-tck", "client", "--report", "json=-", "--", *CLIENTS[sdk]]
    results = json.loads(subprocess.check_output(command, timeout=300))["results"]
    found = {(it["binding"], finding["rule"]) for it in results for finding in it["findings"]}
    passed = {it["binding"] for it in results if it["outcome"] == "passed"}
    # Both send application/json, as release 1.0.0 of the specification asked.
    assert found == {("rest", "client.media-type-rest")}
    assert passed >= {"jsonrpc", "rest", "grpc"}

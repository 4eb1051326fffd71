"""The official SDKs' clients against the fixture."""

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

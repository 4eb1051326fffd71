"""The mock against the clients of agent frameworks.

`$A2A_PEERS NAME 0` has to install the framework into `a2a-peers/NAME/venv` in the user's cache.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "a2a-peers"
# Without these, frameworks send telemetry and look for cloud credentials.
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "NO_GCE_CHECK": "true",
    "OTEL_SDK_DISABLED": "true",
}
SCRIPT = """
rules:
  - when: { text: weather }
    steps: [{ artifact: { content: Sunny in Oslo } }, { state: completed }]
"""
VERSIONS = {"adk": "1.0", "maf": "1.0", "strands": "0.3"}


def client(framework):
    subprocess.run([*shlex.split(os.environ["A2A_PEERS"]), framework, "0"], check=True)
    program = HERE / f"frameworks/{framework}_client.py"
    return [CACHE / framework / "venv/bin/python", program, "weather"]


def run(command, **variables):
    environment = os.environ | OFFLINE | variables
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=600, check=False
    )


@pytest.mark.parametrize("framework", VERSIONS)
def test_a_made_agent_answers(framework, fixture_url):
    with urlopen(f"{fixture_url}/_control/agents?grpc=false", SCRIPT.encode()) as response:
        url = json.load(response)["url"]
    ended = run(client(framework), A2A_URL=url)
    assert "Sunny in Oslo" in ended.stdout, ended.stderr


@pytest.mark.parametrize("framework", VERSIONS)
def test_the_client_is_judged(framework):
    ended = run(["a2a-tck", "client", "--no-grpc", "--report", "json=-", "--", *client(framework)])
    assert ended.returncode == 0, ended.stderr
    results = json.loads(ended.stdout)["results"]
    assert {result["protocolVersion"] for result in results} == {VERSIONS[framework]}


def test_a_client_that_refuses_the_grpc_interface_is_told_the_option():
    ended = run(["a2a-tck", "client", "--", *client("adk")])
    assert ended.returncode == 3
    assert "--no-grpc" in ended.stdout + ended.stderr

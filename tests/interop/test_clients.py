"""The official SDKs' clients against the fixture.

`$A2A_PYTHON_0_3` is a Python that has the packages of `requirements-0.3.txt`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import jwt
import pytest
from a2a.client.card_resolver import parse_agent_card
from a2a.utils.signing import create_signature_verifier

HERE = Path(__file__).parent
CLIENTS = {
    "python": [sys.executable, HERE / "clients/python_client.py"],
    "js": ["node", HERE / "clients/js_client.mjs"],
}
CLIENTS_OF_0_3 = {
    "python": [os.environ.get("A2A_PYTHON_0_3", "python"), HERE / "clients/python_0_3_client.py"],
    "js": ["node", HERE / "clients/js_0_3_client.mjs"],
}


def output_of(command, fixture_url):
    environment = {**os.environ, "A2A_URL": fixture_url}
    return subprocess.check_output(command, env=environment, text=True, timeout=120)


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])
@pytest.mark.parametrize("sdk", CLIENTS)
def test_every_operation_works(sdk, binding, fixture_url):
    assert output_of([*CLIENTS[sdk], binding], fixture_url) == f"{binding}: ok\n"


@pytest.mark.parametrize(
    "serve_options", [[], ["--protocol", "0.3"], ["--quirk", "card-by-version"]], ids=" ".join
)
@pytest.mark.parametrize("sdk", CLIENTS_OF_0_3)
def test_every_method_of_0_3_works(sdk, fixture_url):
    assert output_of(CLIENTS_OF_0_3[sdk], fixture_url) == "JSONRPC: ok\n"


@pytest.mark.parametrize(
    "serve_options",
    [["--quirk", "signed-card"], ["--quirk", "signed-card,all-security-schemes"]],
    ids=" ".join,
)
def test_the_python_sdk_verifies_the_signed_card(fixture_url):
    with httpx.Client(base_url=fixture_url, trust_env=False) as http:
        card = parse_agent_card(http.get("/.well-known/agent-card.json").json())
        key = jwt.PyJWK(http.get("/.well-known/jwks.json").json()["keys"][0])
    create_signature_verifier(lambda _kid, _jku: key, ["EdDSA"])(card)


@pytest.mark.parametrize("sdk", CLIENTS)
def test_the_kit_finds_only_the_known_fault_of_a_client(sdk):
    command = ["a2a-tck", "client", "--report", "json=-", "--", *CLIENTS[sdk]]
    results = json.loads(subprocess.check_output(command, timeout=300))["results"]
    found = {(it["binding"], finding["rule"]) for it in results for finding in it["findings"]}
    passed = {it["binding"] for it in results if it["outcome"] == "passed"}
    # Both send application/json, as release 1.0.0 of the specification asked.
    of_the_sdk = {("rest", "client.media-type-rest")}
    # Our programs write to a finished task on purpose, to see the error.
    of_the_test = {(binding, "client.finished-task") for binding in ("jsonrpc", "rest", "grpc")}
    assert found == of_the_sdk | of_the_test
    assert passed >= {"jsonrpc", "rest", "grpc"}

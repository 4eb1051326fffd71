"""OAuth 2 against real implementations: a server for the kit, and a client for the fixture."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from test_peers import free_port_pair

HELPERS = Path(__file__).parent / "helpers"


@contextmanager
def running(*command):
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()


def test_the_kit_outlasts_the_tokens_of_a_real_authorization_server(tmp_path):
    with running("node", HELPERS / "oauth_gateway.mjs") as (gateway, urls):
        discovery = f"{urls['issuer']}/.well-known/openid-configuration"
        card = {
            "securitySchemes": {
                "sso": {"openIdConnectSecurityScheme": {"openIdConnectUrl": discovery}}
            },
            "securityRequirements": [{"schemes": {"sso": {"list": ["a2a"]}}}],
        }
        script = tmp_path / "agent.yaml"
        script.write_text(json.dumps({"card": card, "bindings": ["jsonrpc", "rest"]}))
        port = free_port_pair()
        serve = ["--port", str(port), "--json", "--public-url", urls["url"], "--script", script]
        with running("a2a-tck", "serve", *serve):
            print(f"http://127.0.0.1:{port}", file=gateway.stdin, flush=True)
            # The rate makes the run last for several lifetimes of a token.
            command = ["a2a-tck", "--target", urls["url"], "--rate", "25/s", "--trace"]
            command += ["--only", "auth,permission,isolation,get", "--report", "json=-"]
            for name in ["main", "outsider", "forbidden"]:
                flag = "--oauth-client" if name == "main" else f"--{name}-oauth-client"
                command += [f"{flag}-id", name, f"{flag}-secret", f"{name}: a+secret/100%"]
            run = subprocess.run(command, capture_output=True, text=True, timeout=300)
        gateway.terminate()
        issued = [json.loads(line) for line in gateway.stdout]

    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert not [finding for it in report["results"] for finding in it["findings"]]
    passed = {it["scenario"] for it in report["results"] if it["outcome"] == "passed"}
    assert passed >= {"permission/send", "isolation/finished-task"}
    of_main = [it for it in issued if it["client"] == "main"]
    assert 3 <= len(of_main) <= 2 + report["durationMs"] / 1000
    secrets = ["a+secret/100%", *(it["token"] for it in issued)]
    assert not [it for it in secrets if it in run.stdout + run.stderr]


def test_a_real_client_signs_in_to_the_fixture_and_only_its_calls_are_judged():
    client = [sys.executable, HELPERS / "oauth_client.py"]
    command = ["a2a-tck", "client", "--script", HELPERS / "oauth.yaml", "--report", "json=-"]
    report = json.loads(subprocess.check_output([*command, "--", *client], timeout=300))
    assert not [finding for it in report["results"] for finding in it["findings"]]
    assert report["notes"] == ["the client made 5 calls"]

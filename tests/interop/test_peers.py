"""The kit against agents on the official SDKs and on agent frameworks.

`$A2A_PEERS NAME PORT` has to start the agent; docs/maintaining.md has the details. The expected
findings are baselines: `bash .ci/run record` writes them again.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXPECTED = HERE / "expected"
# Below the ephemeral range, where no connection takes a port while a peer builds. A peer
# binds late, so each test process starts at a port of its own.
PORTS = range(10000 + os.getpid() % 500 * 20, 20000, 2)
# A second of work is long enough to cancel or subscribe to a task without a race.
SLOW = {"PEER_DELAY_MS": "1000", "MODEL_DELAY": "1-1"}
# A baseline only warns of checks that timing skipped, which must not excuse a run that skips most.
LEAST_COVERAGE = 0.9
# The plan needs at most 15. The rest is for checks that lose a race and try again.
MOST_MODEL_CALLS = 25


@dataclass
class Peer:
    versions: set[str]
    # What follows the host in the target.
    path: str = ""
    # The program of an agent that is not started through $A2A_PEERS.
    program: Path | None = None
    timeout: str = "30s"


PEERS = {
    "python": Peer({"1.0"}),
    "js": Peer({"1.0"}),
    "rust": Peer({"1.0"}),
    "python-0.3": Peer({"0.3"}),
    "python-both": Peer({"1.0", "0.3"}, program=HERE / "agents/both_versions.py"),
    "adk": Peer({"1.0"}),
    "agno": Peer({"0.3"}, "/a2a/agents/travel"),
    # On a busy machine, its one worker keeps a message waiting for long.
    "langgraph": Peer({"1.0", "0.3"}, "/a2a/2c0e459c-1e4e-59de-a004-069bf526cbcd", timeout="1m"),
    "maf": Peer({"1.0"}),
    "mastra": Peer({"1.0", "0.3"}, "/api/.well-known/travel/agent-card.json"),
    "pydantic": Peer({"1.0"}),
    "strands": Peer({"0.3"}),
}


def free_port_pair():
    for port in PORTS:
        try:
            with socket.create_server(("127.0.0.1", port)):
                socket.create_server(("127.0.0.1", port + 1)).close()
            return port
        except OSError:
            continue
    pytest.fail(f"there are no two free ports from {PORTS.start} to {PORTS.stop}")


def start_command(name, port):
    if program := PEERS[name].program:
        return shlex.join([sys.executable, str(program), str(port)])
    launcher = shlex.split(os.environ.get("A2A_PEERS", ""))
    if not launcher or not shutil.which(launcher[0]):
        pytest.fail(f"A2A_PEERS has to be a command that starts a peer, and is {launcher}")
    return shlex.join([*launcher, name, str(port)])


def run_kit(name, folder, *options, **variables):
    """Runs the kit on a new agent, which gets the variables. Returns the exit code and report."""
    port = free_port_pair()
    report = folder / "report.json"
    command = ["a2a-tck", "--target", f"http://127.0.0.1:{port}{PEERS[name].path}"]
    # A peer's first start installs or compiles it.
    command += ["--start", start_command(name, port), "--wait", "20m"]
    command += ["--timeout", PEERS[name].timeout, "--report", f"json={report}", *options]
    ended = subprocess.run(command, env=os.environ | variables, check=False)
    return ended.returncode, json.loads(report.read_text())


def errors(report):
    results = report["results"]
    return [(it["scenario"], it["reason"]) for it in results if it["outcome"] == "error"]


def judged_versions(report):
    """The versions in which the agent was called. Its card alone does not count."""
    judged = [result for result in report["results"] if result["outcome"] != "skipped"]
    return {result["protocolVersion"] for result in judged if result["binding"] != "card"}


def compact(baseline):
    """The baseline's text with one line for each finding and each binding, to keep it short."""
    fields = []
    for key, value in baseline.items():
        if isinstance(value, list):
            text = "[" + ",".join(f"\n  {json.dumps(entry)}" for entry in value) + "\n]"
        elif isinstance(value, dict):
            lines = (f'\n  "{binding}": {json.dumps(ids)}' for binding, ids in value.items())
            text = "{" + ",".join(lines) + "\n}"
        else:
            text = json.dumps(value)
        fields.append(f'"{key}": {text}')
    return "{" + ", ".join(fields) + "}\n"


@pytest.mark.recorded
@pytest.mark.parametrize("name", PEERS)
def test_the_findings_are_the_recorded_ones(name, tmp_path, pytestconfig):
    records = pytestconfig.getoption("record")
    path = (tmp_path if records else EXPECTED) / f"{name}.json"
    options = ["--strict", "--baseline", path, *(["--update-baseline"] if records else [])]

    code, report = run_kit(name, tmp_path, *options, **SLOW)

    assert errors(report) == []
    assert code == 0
    baseline = json.loads(path.read_text())
    complete = sum("reason" not in result for result in report["results"])
    assert complete >= LEAST_COVERAGE * sum(map(len, baseline["coverage"].values())) > 0
    assert judged_versions(report) == PEERS[name].versions
    if records:
        (EXPECTED / path.name).write_text(compact(baseline))


def test_a_default_run_makes_few_model_calls(tmp_path):
    log = tmp_path / "model.log"

    code, report = run_kit("adk", tmp_path, MODEL_LOG=str(log))

    assert errors(report) == []
    assert code in (0, 1)
    assert 0 < len(log.read_text().splitlines()) <= MOST_MODEL_CALLS


def test_an_agent_whose_model_refuses_every_call_gets_no_verdict(tmp_path):
    code, report = run_kit("adk", tmp_path, "--baseline", EXPECTED / "adk.json", MODEL_STATUS="401")

    assert code == 3
    assert "the model answered 401" in report["problem"]["message"]

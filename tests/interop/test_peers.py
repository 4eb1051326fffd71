"""The kit against an echo agent on each official SDK.

`$A2A_PEERS NAME PORT` has to start the agent, with gRPC on the next port, and make each task work
for `PEER_DELAY_MS`. The expected findings are baselines: `bash .ci/run record` writes them again.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

EXPECTED = Path(__file__).parent / "expected"
# Long enough to cancel or subscribe to a task without a race.
WORK_MS = 1000
# A baseline only warns of checks that timing skipped, which must not excuse a run that skips most.
LEAST_COVERAGE = 0.9


def free_port_pair():
    """Searches below the ephemeral range, where no connection takes a port while a peer builds."""
    for port in range(9310, 9400, 2):
        try:
            with socket.create_server(("127.0.0.1", port)):
                socket.create_server(("127.0.0.1", port + 1)).close()
            return port
        except OSError:
            continue
    pytest.fail("there are no two free ports from 9310 to 9399")


def judge(peer, folder, *options):
    """Returns the exit code and the report."""
    launcher = shlex.split(os.environ.get("A2A_PEERS", ""))
    if not launcher or not shutil.which(launcher[0]):
        pytest.fail(f"A2A_PEERS has to be a command that starts a peer, and is {launcher}")
    port = free_port_pair()
    start = f"PEER_DELAY_MS={WORK_MS} {shlex.join([*launcher, peer, str(port)])}"
    report = folder / "report.json"
    # A peer's first start installs or compiles it.
    command = ["a2a-tck", "--target", f"http://127.0.0.1:{port}", "--start", start, "--wait", "20m"]
    ended = subprocess.run([*command, "--report", f"json={report}", *options], check=False)
    return ended.returncode, json.loads(report.read_text())


@pytest.mark.recorded
@pytest.mark.parametrize("peer", ["python", "js", "rust"])
def test_the_findings_are_the_recorded_ones(peer, tmp_path, pytestconfig):
    records = pytestconfig.getoption("record")
    baseline = (tmp_path if records else EXPECTED) / f"{peer}.json"
    options = ["--strict", "--baseline", baseline, *(["--update-baseline"] if records else [])]

    code, report = judge(peer, tmp_path, *options)

    assert code == 0
    if records:
        shutil.copy(baseline, EXPECTED)
    recorded = sum(map(len, json.loads(baseline.read_text())["coverage"].values()))
    complete = sum("reason" not in result for result in report["results"])
    assert complete >= LEAST_COVERAGE * recorded > 0


def test_an_agent_of_the_old_protocol_gets_no_verdict(tmp_path):
    code, report = judge("python-0.3", tmp_path)
    assert code == 3
    assert "speaks A2A 0.3" in report["problem"]["message"]
    assert report["messagesSent"] == 0

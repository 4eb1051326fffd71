"""Real clients through the proxy to real agents, and then against the recording of each."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest
from test_frameworks import OFFLINE, client
from test_peers import free_port_pair

HERE = Path(__file__).parent
# On the frameworks the first calls a tool, and the second asks back.
TEXTS = ["weather in Oslo", "book a flight"]
CLIENTS = {
    "python": lambda texts: [sys.executable, HERE / "clients/python_conversation.py", *texts],
    "js": lambda texts: ["node", HERE / "clients/js_conversation.mjs", *texts],
    "adk": lambda texts: [*client("adk")[:-1], texts[0]],
}
# What each agent is asked, and a word of its answer. Strands refuses an answer in plain text.
PEERS = {"python": (TEXTS, "Oslo"), "adk": (TEXTS, "sorted"), "strands": (TEXTS[:1], "sorted")}
PATIENCE_S = 1200


@contextmanager
def agent(name):
    port = free_port_pair()
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*shlex.split(os.environ["A2A_PEERS"]), name, str(port)]) as process:
        try:
            deadline = time.monotonic() + PATIENCE_S
            while not serves_card(url):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.5)
            yield url
        finally:
            process.terminate()


def serves_card(url):
    try:
        with urlopen(f"{url}/.well-known/agent-card.json"):
            return True
    except OSError:
        return False


def output_under(kit, command, folder):
    """What a client prints when `a2a-tck client` or `proxy` runs it, and the kit's report."""
    output = folder / "output"
    redirected = ["sh", "-c", '"$@" >"$0"', output, *command]
    whole = ["a2a-tck", *kit, "--no-grpc", "--report", "json=-", "--", *redirected]
    ended = subprocess.run(whole, env=os.environ | OFFLINE, stdout=subprocess.PIPE, check=False)
    report = json.loads(ended.stdout)
    assert report["problem"] is None
    return output.read_text(), report


@pytest.mark.parametrize("peer", PEERS)
def test_each_client_gets_the_same_from_the_recording(peer, tmp_path):
    live, (texts, word) = {}, PEERS[peer]
    with agent(peer) as url:
        for name, command in CLIENTS.items():
            proxy = ["proxy", "--target", url, "--record", tmp_path / f"{name}.yaml"]
            live[name], report = output_under(proxy, command(texts), tmp_path)
            assert word in live[name]
            assert report["messagesSent"] > 0
    for name, command in CLIENTS.items():
        mock = ["client", "--script", tmp_path / f"{name}.yaml"]
        assert output_under(mock, command(texts), tmp_path)[0] == live[name], name

"""The commands in the manual.

A block that opens with "```sh run" is executed, beside a copy of examples/ and with a fixture in
place of the agent on port 9999. In other shell blocks, each call of `a2a-tck` has to parse.
"""

import re
import shlex
import shutil
import subprocess
from itertools import takewhile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
CARGO_RUN = re.compile(r"cargo run (?:--?[a-z]+ )*--(?= )")
CALL = re.compile(r"^ *(?:\$ )?(?:\w+=\S+ )*(a2a-tck .*)", re.MULTILINE)
LOCAL_AGENT = re.compile(r"(?:http://)?(?:localhost|127\.0\.0\.1):9999")


def blocks(page, *kinds):
    found = FENCE.findall(page.read_text())
    return [CARGO_RUN.sub("a2a-tck", code) for _, kind, code in found if kind in kinds]


def calls(page):
    return CALL.findall("".join(blocks(page, "sh", "console")).replace("\\\n", " "))


def own_arguments(call):
    """The words up to a pipe, a redirection or the command that `--` hands on."""
    words = shlex.split(call, comments=True)
    return list(takewhile(lambda word: not re.match(r"--$|\d?[|&;<>]", word), words))


@pytest.mark.parametrize(
    "page", [it for it in PAGES if blocks(it, "sh run")], ids=lambda it: it.name
)
def test_the_runnable_blocks_succeed(page, fixture_url, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = LOCAL_AGENT.sub(fixture_url, "".join(blocks(page, "sh run")))
    subprocess.run(
        ["bash", "-exo", "pipefail", "-c", script], cwd=tmp_path, check=True, timeout=300
    )


@pytest.mark.parametrize("call", sorted({call for page in PAGES for call in calls(page)}))
def test_a_shown_command_parses(call, tmp_path):
    # Arguments are read from the left, so an unknown one is refused before --help is seen.
    subprocess.run([*own_arguments(call), "--help"], cwd=tmp_path, check=True, timeout=60)

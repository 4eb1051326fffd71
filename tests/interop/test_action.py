"""The steps of the GitHub Action, in the environment that a runner gives them."""

import hashlib
import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text())
TAG = f"v{MANIFEST['workspace']['package']['version']}"


def run_step(script, folder, variables):
    runner = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": str(folder / "outputs"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        "RUNNER_TEMP": str(folder),
    }
    command = ["bash", ROOT / ".github/action" / script]
    environment = os.environ | runner | variables
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


def run_action(folder, **inputs):
    given = {"TARGET": "", "START": "", "BASELINE": "", "ARGS": ""} | inputs
    return run_step("check.sh", folder, {f"INPUT_{name}": text for name, text in given.items()})


def outputs(folder):
    return dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines())


def test_a_correct_agent_passes_and_leaves_a_report(tmp_path, fixture_url):
    assert run_action(tmp_path, TARGET=fixture_url).returncode == 0
    assert outputs(tmp_path)["exit-code"] == "0"
    assert json.loads(Path(outputs(tmp_path)["report"]).read_text())["results"]


def test_the_reports_of_the_configuration_are_written_too(tmp_path, fixture_url):
    (tmp_path / "a2a-tck.toml").write_text('only = "card"\nreport = "junit=ours.xml"')
    assert run_action(tmp_path, TARGET=fixture_url).returncode == 0
    assert (tmp_path / "ours.xml").exists()


def test_a_fault_fails_the_step_with_an_annotation_and_a_summary(tmp_path):
    arguments = "--fixture --only cancel\n--fault cancel-finished-task-succeeds"
    step = run_action(tmp_path, ARGS=arguments)
    assert (step.returncode, outputs(tmp_path)["exit-code"]) == (1, "1")
    assert "::error" in step.stdout + step.stderr
    assert "cancel.terminal" in (tmp_path / "summary.md").read_text()


def test_arguments_are_split_at_quotes_and_never_executed(tmp_path):
    step = run_action(tmp_path, ARGS="""--fixture --only card --report "junit=a $(b).xml" """)
    assert step.returncode == 0
    assert (tmp_path / "a $(b).xml").exists()


def test_an_open_quote_is_refused(tmp_path):
    step = run_action(tmp_path, ARGS="--fixture --only 'card")
    assert step.returncode == 2
    assert "quote" in step.stderr


def test_annotations_stay_within_the_limits_and_name_every_cause(tmp_path):
    rules = [f"team.rule-{letter}" for letter in "abcdefghijkl"]
    statement = "A long statement. " * 300
    send = {"call": "SendMessage", "params": {"message": {"parts": [{"text": "hello"}]}}}
    known = [{"id": it, "level": "must", "statement": statement, "fix": "None."} for it in rules]
    documents = [{"rules": known}] + [
        {
            "id": f"team/{rule.removeprefix('team.')}",
            "title": "A check that fails",
            "steps": [{**send, "expect": {"rule": rule, "that": {"path": "$.a", "equals": rule}}}],
        }
        for rule in rules
    ]
    (tmp_path / "team.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
    step = run_action(tmp_path, ARGS="--fixture --scenarios team.yaml --only team")
    lines = (step.stdout + step.stderr).splitlines()
    errors = [line for line in lines if line.startswith("::error")]
    assert len(errors) == 9, step.stderr
    assert all(len(error.split("::", 2)[2]) <= 4096 for error in errors)
    assert all(rule in "".join(errors) for rule in rules)


@pytest.fixture
def release(tmp_path):
    """The archive of a release for Linux on x86-64, with its checksum beside it."""
    name = f"a2a-tck-{TAG}-x86_64-unknown-linux-gnu"
    (tmp_path / name).mkdir()
    (tmp_path / name / "a2a-tck").write_text("the program")
    assets = tmp_path / "owner/kit/releases/download" / TAG
    archive = Path(shutil.make_archive(str(assets / name), "gztar", tmp_path, name))
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    (assets / "SHA256SUMS").write_text(f"{'0' * 64}  other.whl\n{checksum}  {archive.name}\n")
    return archive


def download(folder, **changes):
    """Returns the step, and whether it installed the program."""
    variables = {
        "GITHUB_SERVER_URL": folder.as_uri(),
        "ACTION_REPOSITORY": "owner/kit",
        "ACTION_REF": TAG,
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
    }
    step = run_step("download.sh", folder, variables | changes)
    is_installed = (folder / "a2a-tck/bin/a2a-tck").exists()
    assert is_installed == (folder / "outputs").exists()
    return step, is_installed


@pytest.mark.parametrize("tag", [TAG, TAG.split(".")[0]])
def test_at_a_tag_the_release_is_installed(tmp_path, release, tag):
    step, is_installed = download(tmp_path, ACTION_REF=tag)
    assert (step.returncode, is_installed) == (0, True)
    assert outputs(tmp_path) == {"installed": "true"}


@pytest.mark.parametrize(
    "changes",
    [
        {"ACTION_REF": "main"},
        {"ACTION_REF": ""},
        {"RUNNER_ARCH": "X86"},
        {"ACTION_REPOSITORY": "a/b"},
    ],
)
def test_without_a_release_the_kit_is_left_to_be_built(tmp_path, release, changes):
    step, is_installed = download(tmp_path, **changes)
    assert (step.returncode, is_installed) == (0, False)


def test_a_wrong_checksum_fails_the_step(tmp_path, release):
    release.write_bytes(release.read_bytes() + b"\0")
    step, is_installed = download(tmp_path)
    assert (step.returncode, is_installed) == (1, False)
    assert "checksum" in step.stdout

"""The step of the GitHub Action that calls the kit, in the environment that a runner gives it."""

import json
import os
import subprocess
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / ".github/action/check.sh"


def run_action(folder, **inputs):
    runner = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_OUTPUT": str(folder / "outputs"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        "RUNNER_TEMP": str(folder),
    }
    given = {"TARGET": "", "START": "", "BASELINE": "", "ARGS": ""} | inputs
    environment = os.environ | runner | {f"INPUT_{name}": text for name, text in given.items()}
    return subprocess.run(
        ["bash", SCRIPT], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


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

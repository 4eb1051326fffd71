"""The wheel and the npm packages in `$A2A_PACKAGES`, as a user without Rust installs them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

pytestmark = pytest.mark.packages

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
TYPES = ROOT / "packages/npm/types.d.ts"


class Project:
    """A folder outside the checkout. Its path has Node and uv, and neither Rust nor the kit."""

    def __init__(self, folder):
        self.folder = folder
        tools = folder / "tools"
        tools.mkdir()
        for name in ["node", "npm", "npx", "sh", "uv", "uvx"]:
            (tools / name).symlink_to(shutil.which(name))
        inherited = {name: text for name, text in os.environ.items() if not name.startswith("A2A_")}
        self.environment = inherited | {"PATH": str(tools), "UV_PYTHON": sys.executable}
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copytree(HERE / "helpers", folder / "helpers")

    def start(self, *command):
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True
        )

    def run(self, *command, code=0):
        process = self.start(*command)
        output, _ = process.communicate()
        assert process.returncode == code, output
        return output


def packages(pattern):
    return list(Path(os.environ["A2A_PACKAGES"]).glob(pattern))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    (project.folder / "package.json").write_text("{}")
    project.run("npm", "install", "--offline", "--no-audit", "--ignore-scripts", *packages("*.tgz"))
    project.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    # Our own pip has the settings of the registry, and installs into the new virtualenv.
    pip = [sys.executable, "-m", "pip", "--python", "venv", "install", "--no-compile"]
    project.run(*pip, f"pytest=={metadata.version('pytest')}", *packages("*.whl"))
    return project


@pytest.fixture(params=["uvx", "npx"])
def kit(request):
    if request.param == "npx":
        return ["npx", "--offline", "a2a-tck"]
    return ["uvx", "--offline", "--no-cache", "--from", *packages("*.whl"), "a2a-tck"]


@pytest.fixture(params=["pytest", "node"])
def helper_tests(request):
    """The virtualenv is not activated, so the plugin has to find the program by itself."""
    if request.param == "node":
        return ["node", "--test", "examples/node/chat.test.mjs", "helpers/package_checks.test.mjs"]
    return ["venv/bin/pytest", "examples/pytest", "helpers/plugin_checks.py"]


def test_the_kit_judges_an_agent(project, kit, fixture_url):
    report = json.loads(project.run(*kit, "--target", fixture_url, "--report", "json=-"))
    assert any(result["outcome"] == "passed" for result in report["results"])


def test_the_exit_code_is_passed_on(project, kit):
    fault = ["--only", "cancel", "--fault", "cancel-finished-task-succeeds"]
    assert "cancel.terminal" in project.run(*kit, "--fixture", *fault, code=1)


def test_a_signal_reaches_the_program_behind_the_npm_command(project):
    with project.start("node_modules/.bin/a2a-tck", "serve", "--port", "0", "--json") as server:
        server.stdout.readline()
        server.send_signal(signal.SIGTERM)
        assert server.wait() == 0


def test_the_helpers_work_alone(project, helper_tests):
    project.run(*helper_tests)


def test_the_calls_to_their_agents_are_judged(project, helper_tests):
    client = ["venv/bin/a2a-tck", "client", "--report", "json=-", "--"]
    assert json.loads(project.run(*client, *helper_tests))["messagesSent"] >= 3


def test_the_fixture_does_not_outlive_tests_that_are_killed(project):
    script = "import os, a2a_tck_rs; server = a2a_tck_rs.MockServer(); os.abort()"
    # The fixture inherits standard error, which ends only once it has stopped.
    command = [project.folder / "venv/bin/python", "-c", script]
    ended = subprocess.run(
        command, cwd=project.folder, capture_output=True, timeout=60, check=False
    )
    assert ended.returncode == -signal.SIGABRT


def typed_keys(interface):
    body = re.search(rf"interface {interface} {{(.*?)\n}}", TYPES.read_text(), re.DOTALL)[1]
    return set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE))


def test_the_types_have_the_keys_of_the_control_api(fixture_url):
    def read(name):
        return json.loads(
            subprocess.check_output(["curl", "-sf", f"{fixture_url}/_control/{name}"])
        )

    api, script = read("openapi.json"), read("script.schema.json")
    filters = api["paths"]["/agents/{id}/journal"]["get"]["parameters"]
    assert typed_keys("Trouble") == set(script["$defs"]["Trouble"]["properties"])
    assert typed_keys("JournalFilter") == {parameter["name"] for parameter in filters}
    assert typed_keys("JournalRequest") == set(
        api["components"]["schemas"]["Request"]["properties"]
    )
    assert typed_keys("Outcome") == set(api["components"]["schemas"]["Outcome"]["properties"])

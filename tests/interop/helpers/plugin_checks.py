"""The pytest plugin, as its user calls it. test_packages.py runs this where it is installed."""

import json
import urllib.error
import urllib.request

import pytest
from a2a_tck_rs import MockError


def list_tasks(agent):
    # The path is appended with a slash of its own, as programs do.
    request = urllib.request.Request(f"{agent.url}/rest/tasks", headers={"A2A-Version": "1.0"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)["tasks"]


def test_grpc_is_offered_only_on_request(a2a_mock):
    assert a2a_mock().grpc is None
    assert a2a_mock(grpc=True).grpc
    assert a2a_mock({"bindings": ["grpc"]}).grpc


def test_trouble_and_the_journal_belong_to_one_agent(a2a_mock):
    agent, other = a2a_mock(quirks=["sse-crlf", "awkward-ids"]), a2a_mock()
    agent.add_trouble(status=503)
    assert list_tasks(other) == []
    with pytest.raises(urllib.error.HTTPError, match="503"):
        list_tasks(agent)
    agent.clear_trouble()
    assert list_tasks(agent) == []
    assert [call["outcome"]["status"] for call in agent.requests("ListTasks")] == [503, 200]
    assert agent.requests(binding="jsonrpc") == []


def test_a_mistake_raises_the_fixtures_own_text(a2a_mock, tmp_path):
    (tmp_path / "bad one.yaml").write_bytes(b"\xef\xbb\xbfcard: {}\r\nrulez: []\r\n")
    with pytest.raises(MockError, match=r"(?s)bad one\.yaml:2.*rules"):
        a2a_mock(tmp_path / "bad one.yaml")
    with pytest.raises(MockError, match="tenant"):
        a2a_mock(quirks=["tenat"])
    with pytest.raises(MockError, match="a/b"):
        a2a_mock().release("a/b")


def test_a_test_may_close_its_agent(a2a_mock):
    agent = a2a_mock()
    agent.close()
    with pytest.raises(MockError, match="agent"):
        agent.requests()

"""Install the wheel, which has the `a2a_mock` fixture, and run `pytest examples/pytest`."""

from pathlib import Path

from client import Client

SCRIPTS = Path(__file__).parent.parent


def test_a_booking_takes_three_turns(a2a_mock):
    client = Client(a2a_mock(SCRIPTS / "booking.yaml").url)

    task = client.send({"text": "Book a flight to Oslo"})
    for answer in ["Friday", "yes"]:
        assert task["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"
        task = client.send({"text": answer}, taskId=task["id"])

    ticket = task["artifacts"][0]["parts"][0]["data"]
    assert ticket == {"flight": "XY123", "to": "Oslo", "day": "Friday"}


def test_a_retry_sends_the_same_message_id(a2a_mock):
    agent = a2a_mock(SCRIPTS / "booking.yaml")
    agent.add_trouble(operation="SendMessage", retryAfter=0, times=1)

    Client(agent.url).send({"text": "Book a flight to Oslo"})

    refused, retried = agent.requests("SendMessage")
    assert (refused["outcome"]["status"], retried["outcome"]["status"]) == (429, 200)
    assert refused["params"]["message"]["messageId"] == retried["params"]["message"]["messageId"]


def test_a_review_ends_once_it_is_signed_off(a2a_mock):
    agent = a2a_mock(SCRIPTS / "risk-review.yaml")
    client = Client(agent.url, token="example-procurement-token")
    order = {"data": {"supplier": "Acme", "signOff": True}}
    task = client.send(order, wait=False, metadata={"skill": "review"})

    def state():
        return client.call("GetTask", {"id": task["id"]})["status"]["state"]

    assert state() == "TASK_STATE_WORKING"
    agent.release("sign-off")
    assert state() == "TASK_STATE_COMPLETED"

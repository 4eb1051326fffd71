"""Calls every operation through the official Python SDK, and checks what the SDK makes of it.

Usage: A2A_URL=<the fixture> python python_client.py [JSONRPC | HTTP+JSON | GRPC]...
"""

import asyncio
import os
import sys
import uuid
from collections.abc import AsyncIterator
from typing import Any

import grpc
import httpx
import pytest
from a2a.client import Client, ClientCallContext, ClientConfig, create_client
from a2a.types import a2a_pb2 as pb
from a2a.utils import errors
from google.protobuf import json_format
from webhooks import webhook_receiver

BINDINGS = ["JSONRPC", "HTTP+JSON", "GRPC"]
PATIENCE_S = 60


def message(text: str, **fields: Any) -> pb.SendMessageRequest:
    parts = [pb.Part(text=text)]
    content = pb.Message(message_id=str(uuid.uuid4()), role=pb.ROLE_USER, parts=parts, **fields)
    return pb.SendMessageRequest(message=content)


async def send(client: Client, request: pb.SendMessageRequest) -> pb.StreamResponse:
    [reply] = [event async for event in client.send_message(request)]
    return reply


async def start_endless_task(client: Client) -> pb.Task:
    request = message("tck-cancel")
    request.configuration.return_immediately = True
    return (await send(client, request)).task


async def collect(events: AsyncIterator[pb.StreamResponse]) -> list[pb.StreamResponse]:
    return [event async for event in events]


async def sends_and_reads_back(client: Client) -> None:
    request = message("héllo")
    request.message.parts.add(raw=b"\x00\xff", media_type="application/octet-stream")
    request.message.parts.add().data.struct_value.update({"list": [1, None, "two"]})
    task = (await send(client, request)).task
    assert task.status.state == pb.TASK_STATE_COMPLETED
    assert task.artifacts[0].parts == request.message.parts
    assert await client.get_task(pb.GetTaskRequest(id=task.id)) == task
    assert not (await client.get_task(pb.GetTaskRequest(id=task.id, history_length=0))).history


async def gets_a_direct_message(client: Client) -> None:
    reply = await send(client, message("tck-message-response"))
    assert reply.message.role == pb.ROLE_AGENT
    assert reply.message.parts[0].text == "Direct message response"


async def takes_turns(client: Client) -> None:
    task = (await send(client, message("tck-multi-turn"))).task
    assert task.status.state == pb.TASK_STATE_INPUT_REQUIRED
    done = (await send(client, message("done", task_id=task.id, context_id=task.context_id))).task
    assert (done.id, done.status.state) == (task.id, pb.TASK_STATE_COMPLETED)


async def lists_pages(client: Client) -> None:
    older = (await send(client, message("one"))).task
    newer = (await send(client, message("two", context_id=older.context_id))).task
    request = pb.ListTasksRequest(
        context_id=older.context_id,
        status=pb.TASK_STATE_COMPLETED,
        status_timestamp_after=older.status.timestamp,
        page_size=1,
    )
    first = await client.list_tasks(request)
    request.page_token = first.next_page_token
    second = await client.list_tasks(request)
    assert [task.id for task in [*first.tasks, *second.tasks]] == [newer.id, older.id]
    assert (second.total_size, second.next_page_token) == (2, "")


async def manages_webhooks(client: Client) -> None:
    task = (await send(client, message("tck-multi-turn"))).task
    with webhook_receiver() as (url, bodies):
        made = await client.create_task_push_notification_config(
            pb.TaskPushNotificationConfig(task_id=task.id, url=url)
        )
        assert made.id
        assert made == await client.get_task_push_notification_config(
            pb.GetTaskPushNotificationConfigRequest(task_id=task.id, id=made.id)
        )
        listing = pb.ListTaskPushNotificationConfigsRequest(task_id=task.id)
        assert list((await client.list_task_push_notification_configs(listing)).configs) == [made]

        await client.cancel_task(pb.CancelTaskRequest(id=task.id))
        body = await asyncio.to_thread(bodies.get, timeout=PATIENCE_S)
        update = json_format.Parse(body, pb.StreamResponse()).status_update
        assert (update.task_id, update.status.state) == (task.id, pb.TASK_STATE_CANCELED)

        await client.delete_task_push_notification_config(
            pb.DeleteTaskPushNotificationConfigRequest(task_id=task.id, id=made.id)
        )
        assert not (await client.list_task_push_notification_configs(listing)).configs


async def recognises_errors(client: Client) -> None:
    with pytest.raises(errors.TaskNotFoundError):
        await client.get_task(pb.GetTaskRequest(id=str(uuid.uuid4())))
    finished = (await send(client, message("hello"))).task
    with pytest.raises(errors.TaskNotCancelableError):
        await client.cancel_task(pb.CancelTaskRequest(id=finished.id))
    with pytest.raises(errors.UnsupportedOperationError):
        await send(client, message("more", task_id=finished.id))


async def gets_the_extended_card(client: Client) -> None:
    context = ClientCallContext(service_parameters={"Authorization": "Bearer itk-valid-token"})
    card = await client.get_extended_agent_card(pb.GetExtendedAgentCardRequest(), context=context)
    assert card.description.startswith("The extended card")


async def streams_chunks(streamer: Client) -> None:
    first, *updates, last = await collect(streamer.send_message(message("tck-stream-chunked")))
    chunks = [event.artifact_update for event in updates if event.HasField("artifact_update")]
    assert first.HasField("task")
    assert "".join(chunk.artifact.parts[0].text for chunk in chunks) == "One chunk after another"
    assert [chunk.append for chunk in chunks] == [False, True, True, True]
    assert last.status_update.status.state == pb.TASK_STATE_COMPLETED


async def subscribes_and_cancels(client: Client, streamer: Client) -> None:
    task = await start_endless_task(client)
    request = pb.SubscribeToTaskRequest(id=task.id)
    events = streamer.subscribe(request)
    assert (await anext(events)).task.id == task.id
    canceled = await client.cancel_task(pb.CancelTaskRequest(id=task.id))
    assert canceled.status.state == pb.TASK_STATE_CANCELED
    assert (await collect(events))[-1].status_update.status == canceled.status
    with pytest.raises(errors.UnsupportedOperationError):
        await collect(streamer.subscribe(request))


async def connect(binding: str, *, streaming: bool) -> Client:
    config = ClientConfig(
        streaming=streaming,
        supported_protocol_bindings=[binding],
        httpx_client=httpx.AsyncClient(trust_env=False, timeout=PATIENCE_S),
        grpc_channel_factory=grpc.aio.insecure_channel,
    )
    return await create_client(os.environ["A2A_URL"], config)


async def tour(binding: str) -> None:
    async with (
        await connect(binding, streaming=False) as client,
        await connect(binding, streaming=True) as streamer,
    ):
        await sends_and_reads_back(client)
        await gets_a_direct_message(client)
        await takes_turns(client)
        await lists_pages(client)
        await manages_webhooks(client)
        await recognises_errors(client)
        await gets_the_extended_card(client)
        await streams_chunks(streamer)
        await subscribes_and_cancels(client, streamer)


if __name__ == "__main__":
    for name in sys.argv[1:] or BINDINGS:
        asyncio.run(asyncio.wait_for(tour(name), PATIENCE_S))
        print(f"{name}: ok")

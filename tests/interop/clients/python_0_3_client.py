"""Calls every method that the official Python SDK for 0.3 has, and checks what it makes of it.

Usage: A2A_URL=<the fixture> python python_0_3_client.py
"""

import asyncio
import os
import uuid
from typing import Any

import httpx
import pytest
from a2a import types
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientJSONRPCError
from a2a.types import Message, Part, Task, TaskIdParams, TaskQueryParams, TaskState
from webhooks import webhook_receiver

PATIENCE_S = 60


def message(text: str, **fields: Any) -> Message:
    parts = [Part(types.TextPart(text=text))]
    return Message(message_id=str(uuid.uuid4()), role=types.Role.user, parts=parts, **fields)


async def send(client: Client, content: Message) -> Task:
    [reply] = [event async for event in client.send_message(content)]
    assert not isinstance(reply, Message)
    return reply[0]


async def sends_and_reads_back(client: Client) -> None:
    content = message("héllo")
    file = types.FileWithBytes(bytes="AP8=", mime_type="application/octet-stream", name="a.bin")
    content.parts += [Part(types.FilePart(file=file)), Part(types.DataPart(data={"a": [1, "b"]}))]
    task = await send(client, content)
    assert task.status.state == TaskState.completed
    assert [artifact.parts for artifact in task.artifacts or []] == [content.parts]
    assert await client.get_task(TaskQueryParams(id=task.id)) == task


async def gets_a_direct_message(client: Client) -> None:
    [reply] = [event async for event in client.send_message(message("tck-message-response"))]
    assert isinstance(reply, Message)
    assert reply.role == types.Role.agent


async def takes_turns(client: Client) -> None:
    task = await send(client, message("tck-multi-turn"))
    assert task.status.state == TaskState.input_required
    done = await send(client, message("done", task_id=task.id, context_id=task.context_id))
    assert (done.id, done.status.state) == (task.id, TaskState.completed)


async def gets_a_webhook_call(client: Client) -> None:
    task = await send(client, message("tck-multi-turn"))
    with webhook_receiver() as (url, bodies):
        config = types.PushNotificationConfig(url=url)
        made = await client.set_task_callback(
            types.TaskPushNotificationConfig(task_id=task.id, push_notification_config=config)
        )
        asked = types.GetTaskPushNotificationConfigParams(id=task.id)
        assert await client.get_task_callback(asked) == made

        canceled = await client.cancel_task(TaskIdParams(id=task.id))
        delivered = Task.model_validate_json(
            await asyncio.to_thread(bodies.get, timeout=PATIENCE_S)
        )
        assert (delivered.id, delivered.status) == (task.id, canceled.status)


async def recognises_errors(client: Client) -> None:
    with pytest.raises(A2AClientJSONRPCError, match="-32001"):
        await client.get_task(TaskQueryParams(id=str(uuid.uuid4())))
    finished = await send(client, message("hello"))
    with pytest.raises(A2AClientJSONRPCError, match="-32002"):
        await client.cancel_task(TaskIdParams(id=finished.id))


async def streams_chunks(streamer: Client) -> None:
    *_, last = [event async for event in streamer.send_message(message("tck-stream-chunked"))]
    assert not isinstance(last, Message)
    task, update = last
    assert isinstance(update, types.TaskStatusUpdateEvent)
    assert update.final
    [artifact] = task.artifacts or []
    texts = [part.root.text for part in artifact.parts if isinstance(part.root, types.TextPart)]
    assert "".join(texts) == "One chunk after another"


async def resubscribes_and_cancels(client: Client, streamer: Client) -> None:
    task = await send(client, message("tck-multi-turn"))
    events = streamer.resubscribe(TaskIdParams(id=task.id))
    assert (await anext(events))[0].id == task.id
    canceled = await client.cancel_task(TaskIdParams(id=task.id))
    assert [task.status async for task, _ in events] == [canceled.status]


async def tour() -> None:
    headers = {"Authorization": "Bearer itk-valid-token"}
    async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE_S, headers=headers) as http:
        url = os.environ["A2A_URL"]
        client = await ClientFactory.connect(url, ClientConfig(streaming=False, httpx_client=http))
        streamer = await ClientFactory.connect(url, ClientConfig(httpx_client=http))
        await sends_and_reads_back(client)
        await gets_a_direct_message(client)
        await takes_turns(client)
        await gets_a_webhook_call(client)
        await recognises_errors(client)
        assert (await client.get_card()).description.startswith("The extended card")
        await streams_chunks(streamer)
        await resubscribes_and_cancels(client, streamer)


if __name__ == "__main__":
    asyncio.run(asyncio.wait_for(tour(), PATIENCE_S))
    print("JSONRPC: ok")

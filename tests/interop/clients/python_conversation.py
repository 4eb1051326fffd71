"""Streams each argument to the agent at $A2A_URL, answers one question, and prints what comes."""

import asyncio
import os
import sys
import uuid

import httpx
from a2a.client import Client, ClientConfig, create_client
from a2a.types import a2a_pb2 as pb


async def send(client: Client, text: str, task: pb.Task) -> pb.Task:
    """Returns the ids and the last status of the task."""
    message = pb.Message(
        message_id=str(uuid.uuid4()),
        role=pb.ROLE_USER,
        parts=[pb.Part(text=text)],
        task_id=task.id,
        context_id=task.context_id,
    )
    async for event in client.send_message(pb.SendMessageRequest(message=message)):
        if event.HasField("task"):
            task = event.task
        elif event.HasField("status_update"):
            update = event.status_update
            task = pb.Task(id=update.task_id, context_id=update.context_id, status=update.status)
        said: list[pb.Message | pb.Artifact] = [event.message, event.artifact_update.artifact]
        if event.status_update.status.message.role == pb.ROLE_AGENT:
            said.append(event.status_update.status.message)
        for part in (part for holder in said for part in holder.parts):
            print(event.WhichOneof("payload"), part.WhichOneof("content"), repr(part.text))
    print(pb.TaskState.Name(task.status.state))
    return task


async def main() -> None:
    async with httpx.AsyncClient(timeout=300, trust_env=False) as http:
        client = await create_client(os.environ["A2A_URL"], ClientConfig(httpx_client=http))
        for text in sys.argv[1:]:
            task = await send(client, text, pb.Task())
            if task.status.state == pb.TASK_STATE_INPUT_REQUIRED:
                await send(client, "Oslo", task)


asyncio.run(main())

// Calls every method through the official JavaScript SDK for 0.3, and checks what it makes of it.
// Usage: A2A_URL=<the fixture> node js_0_3_client.mjs
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ClientFactory } from "a2a-sdk-0.3/client";

const client = await new ClientFactory().createFromUrl(process.env.A2A_URL);

function message(text, fields = {}, configuration = undefined) {
  const parts = [{ kind: "text", text }];
  return { message: { kind: "message", messageId: randomUUID(), role: "user", parts, ...fields }, configuration };
}

async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

async function sendsAndReadsBack() {
  const parts = [
    { kind: "text", text: "héllo" },
    { kind: "file", file: { bytes: "AP8=", mimeType: "application/octet-stream" } },
    { kind: "data", data: { list: [1, null, "two"] } },
  ];
  const task = await client.sendMessage(message("", { parts }));
  assert.deepEqual([task.kind, task.status.state, task.artifacts[0].parts], ["task", "completed", parts]);
  assert.deepEqual(await client.getTask({ id: task.id }), task);
  const reply = await client.sendMessage(message("tck-message-response"));
  assert.deepEqual([reply.kind, reply.role], ["message", "agent"]);
}

async function managesWebhooks() {
  const { id, contextId, status } = await client.sendMessage(message("tck-multi-turn"));
  assert.equal(status.state, "input-required");
  const receiver = createServer().listen(0, "127.0.0.1");
  await once(receiver, "listening");
  const url = `http://127.0.0.1:${receiver.address().port}/`;

  const made = await client.setTaskPushNotificationConfig({ taskId: id, pushNotificationConfig: { url } });
  const key = { id, pushNotificationConfigId: made.pushNotificationConfig.id };
  assert.deepEqual(await client.getTaskPushNotificationConfig(key), made);
  assert.deepEqual(await client.listTaskPushNotificationConfig({ id }), [made]);

  const [[request, response]] = await Promise.all([once(receiver, "request"), client.cancelTask({ id })]);
  const task = await json(request);
  response.writeHead(204, { Connection: "close" }).end();
  receiver.close();
  assert.deepEqual([task.kind, task.contextId, task.status.state], ["task", contextId, "canceled"]);

  await client.deleteTaskPushNotificationConfig(key);
  assert.deepEqual(await client.listTaskPushNotificationConfig({ id }), []);
}

async function recognisesErrors() {
  await assert.rejects(client.getTask({ id: randomUUID() }), { name: "TaskNotFoundError" });
  const { id } = await client.sendMessage(message("hello"));
  await assert.rejects(client.cancelTask({ id }), { name: "TaskNotCancelableError" });
}

async function getsTheExtendedCard() {
  const card = await client.getAgentCard({ serviceParameters: { Authorization: "Bearer itk-valid-token" } });
  assert.match(card.description, /^The extended card/);
}

async function streamsChunks() {
  const events = await collect(client.sendMessageStream(message("tck-stream-chunked")));
  const chunks = events.filter((event) => event.kind === "artifact-update");
  assert.equal(chunks.map((chunk) => chunk.artifact.parts[0].text).join(""), "One chunk after another");
  assert.deepEqual([events[0].kind, events.at(-1).final], ["task", true]);
}

async function resubscribesAndCancels() {
  const { id } = await client.sendMessage(message("tck-cancel", {}, { blocking: false }));
  const events = client.resubscribeTask({ id });
  assert.equal((await events.next()).value.id, id);
  const { status } = await client.cancelTask({ id });
  assert.deepEqual((await collect(events)).at(-1).status, status);
}

await sendsAndReadsBack();
await managesWebhooks();
await recognisesErrors();
await getsTheExtendedCard();
await streamsChunks();
await resubscribesAndCancels();
console.log("JSONRPC: ok");

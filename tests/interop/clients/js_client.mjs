// Calls every operation through the official JavaScript SDK, and checks what the SDK makes of it.
// Usage: A2A_URL=<the fixture> node js_client.mjs [JSONRPC | HTTP+JSON | GRPC]...
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as a2a from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";

const { TaskState } = a2a;
const TRANSPORTS = {
  JSONRPC: JsonRpcTransportFactory,
  "HTTP+JSON": RestTransportFactory,
  GRPC: GrpcTransportFactory,
};

function message(text, fields = {}, configuration = undefined) {
  const content = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }], ...fields };
  return a2a.SendMessageRequest.fromJSON({ message: content, configuration });
}

async function collect(events) {
  const payloads = [];
  for await (const event of events) payloads.push(event.payload);
  return payloads;
}

const cancel = (client, { id }) => client.cancelTask(a2a.CancelTaskRequest.fromJSON({ id }));
const getTask = (client, request) => client.getTask(a2a.GetTaskRequest.fromJSON(request));

async function sendsAndReadsBack(client) {
  const parts = [
    { text: "héllo" },
    { raw: "AP8=", mediaType: "application/octet-stream" },
    { data: { list: [1, null, "two"] } },
  ];
  const task = await client.sendMessage(message("", { parts }));
  assert.equal(task.status.state, TaskState.TASK_STATE_COMPLETED);
  assert.deepEqual(task.artifacts[0].parts.map(a2a.Part.toJSON), parts);
  assert.deepEqual(await getTask(client, { id: task.id }), task);
  assert.deepEqual((await getTask(client, { id: task.id, historyLength: 0 })).history, []);
}

async function getsADirectMessage(client) {
  const reply = await client.sendMessage(message("tck-message-response"));
  assert.equal(reply.role, a2a.Role.ROLE_AGENT);
  assert.equal(reply.parts[0].content.value, "Direct message response");
}

async function takesTurns(client) {
  const { id, contextId, status } = await client.sendMessage(message("tck-multi-turn"));
  assert.equal(status.state, TaskState.TASK_STATE_INPUT_REQUIRED);
  const done = await client.sendMessage(message("done", { taskId: id, contextId }));
  assert.deepEqual([done.id, done.status.state], [id, TaskState.TASK_STATE_COMPLETED]);
}

async function listsPages(client) {
  const older = await client.sendMessage(message("one"));
  const { contextId } = older;
  const newer = await client.sendMessage(message("two", { contextId }));
  const filter = { contextId, status: "TASK_STATE_COMPLETED", statusTimestampAfter: older.status.timestamp };
  const page = (pageToken) => client.listTasks(a2a.ListTasksRequest.fromJSON({ ...filter, pageSize: 1, pageToken }));
  const first = await page();
  const second = await page(first.nextPageToken);
  assert.deepEqual([...first.tasks, ...second.tasks].map((task) => task.id), [newer.id, older.id]);
  assert.deepEqual([second.totalSize, second.nextPageToken], [2, ""]);
}

async function managesWebhooks(client) {
  const task = await client.sendMessage(message("tck-multi-turn"));
  const taskId = task.id;
  const receiver = createServer().listen(0, "127.0.0.1");
  await once(receiver, "listening");
  const url = `http://127.0.0.1:${receiver.address().port}/`;

  const made = await client.createTaskPushNotificationConfig(a2a.TaskPushNotificationConfig.fromJSON({ taskId, url }));
  const key = { tenant: "", taskId, id: made.id };
  const listing = a2a.ListTaskPushNotificationConfigsRequest.fromJSON({ taskId });
  assert.ok(made.id);
  assert.deepEqual(await client.getTaskPushNotificationConfig(key), made);
  assert.deepEqual((await client.listTaskPushNotificationConfig(listing)).configs, [made]);

  const [[request, response]] = await Promise.all([once(receiver, "request"), cancel(client, task)]);
  const update = a2a.StreamResponse.fromJSON(await json(request)).payload.value;
  response.writeHead(204, { Connection: "close" }).end();
  receiver.close();
  assert.deepEqual([update.taskId, update.status.state], [taskId, TaskState.TASK_STATE_CANCELED]);

  await client.deleteTaskPushNotificationConfig(key);
  assert.deepEqual((await client.listTaskPushNotificationConfig(listing)).configs, []);
}

async function recognisesErrors(client) {
  await assert.rejects(getTask(client, { id: randomUUID() }), { name: "TaskNotFoundError" });
  const finished = await client.sendMessage(message("hello"));
  await assert.rejects(cancel(client, finished), { name: "TaskNotCancelableError" });
  const more = message("more", { taskId: finished.id });
  await assert.rejects(client.sendMessage(more), { name: "UnsupportedOperationError" });
}

async function getsTheExtendedCard(client) {
  const card = await client.getAgentCard({ serviceParameters: { Authorization: "Bearer itk-valid-token" } });
  assert.match(card.description, /^The extended card/);
}

async function streamsChunks(client) {
  const events = await collect(client.sendMessageStream(message("tck-stream-chunked")));
  const chunks = events.filter((event) => event.$case === "artifactUpdate").map((event) => event.value);
  assert.equal(events[0].$case, "task");
  assert.equal(chunks.map((chunk) => chunk.artifact.parts[0].content.value).join(""), "One chunk after another");
  assert.deepEqual(chunks.map((chunk) => chunk.append), [false, true, true, true]);
  assert.equal(events.at(-1).value.status.state, TaskState.TASK_STATE_COMPLETED);
}

async function subscribesAndCancels(client) {
  const task = await client.sendMessage(message("tck-cancel", {}, { returnImmediately: true }));
  const subscribe = () => client.resubscribeTask(a2a.SubscribeToTaskRequest.fromJSON({ id: task.id }));
  const events = subscribe();
  assert.equal((await events.next()).value.payload.value.id, task.id);
  const { status } = await cancel(client, task);
  assert.equal(status.state, TaskState.TASK_STATE_CANCELED);
  assert.deepEqual((await collect(events)).at(-1).value.status, status);
  await assert.rejects(collect(subscribe()), { name: "UnsupportedOperationError" });
}

const chosen = process.argv.slice(2);
for (const binding of chosen.length ? chosen : Object.keys(TRANSPORTS)) {
  const factory = new ClientFactory({ transports: [new TRANSPORTS[binding]()] });
  const client = await factory.createFromUrl(process.env.A2A_URL);
  await sendsAndReadsBack(client);
  await getsADirectMessage(client);
  await takesTurns(client);
  await listsPages(client);
  await managesWebhooks(client);
  await recognisesErrors(client);
  await getsTheExtendedCard(client);
  await streamsChunks(client);
  await subscribesAndCancels(client);
  console.log(`${binding}: ok`);
}

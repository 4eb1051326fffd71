// The Node package, as its user calls it. test_packages.py runs this where it is installed.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { test } from "node:test";
import { MockError, mockAgent } from "a2a-tck-rs";

const headers = { "A2A-Version": "1.0", "Content-Type": "application/a2a+json" };
const listTasks = async (agent) => (await fetch(`${agent.url}/rest/tasks`, { headers })).status;

test("gRPC is offered only on request", async () => {
  assert.equal((await mockAgent()).grpc, null);
  assert.ok((await mockAgent(undefined, { grpc: true })).grpc);
  assert.ok((await mockAgent({ bindings: ["grpc"] })).grpc);
});

test("trouble and the journal belong to one agent", async () => {
  const quirks = ["sse-crlf", "awkward-ids"];
  const [agent, other] = await Promise.all([mockAgent(undefined, { quirks }), mockAgent()]);
  await agent.addTrouble({ status: 503 });
  assert.deepEqual([await listTasks(agent), await listTasks(other)], [503, 200]);
  await agent.clearTrouble();
  await listTasks(agent);
  const statuses = (await agent.requests({ operation: "ListTasks" })).map((call) => call.outcome.status);
  assert.deepEqual(statuses, [503, 200]);
});

test("a gate holds a task until it is released", async () => {
  const agent = await mockAgent({ rules: [{ steps: [{ gate: "go" }, { state: "completed" }] }] });
  const message = { messageId: "1", role: "ROLE_USER", parts: [{ text: "hi" }] };
  const body = JSON.stringify({ message, configuration: { returnImmediately: true } });
  const { task } = await (await fetch(`${agent.rest}/message:send`, { method: "POST", headers, body })).json();
  assert.equal(await agent.release("go", task.id), 1);
});

test("a mistake is thrown with the fixture's own text", async () => {
  await writeFile("bad.yaml", "\ufeffcard: {}\r\nrulez: []\r\n");
  await assert.rejects(mockAgent("bad.yaml"), { name: "MockError", message: /bad\.yaml:2.*rules/s });
});

test("an agent can be closed twice", async () => {
  const agent = await mockAgent();
  await agent.close();
  await agent[Symbol.asyncDispose]();
  await assert.rejects(agent.requests(), MockError);
});

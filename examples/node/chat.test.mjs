// Run with `node --test examples/node/chat.test.mjs`. A2A_TCK names the binary if it is not on the PATH.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

const server = spawn(process.env.A2A_TCK ?? "a2a-tck", ["serve", "--port", "0", "--json"], {
  stdio: ["ignore", "pipe", "inherit"],
});
const [ready] = await once(createInterface(server.stdout), "line");
const { control } = JSON.parse(ready);
// The server would otherwise keep Node waiting, and `after` from running.
server.stdout.destroy();
server.unref();
after(() => server.kill());

/** Makes an agent that only this test uses. */
async function mockAgent(t) {
  const script = await readFile(new URL("../chat.yaml", import.meta.url));
  const agent = await (await fetch(`${control}/agents`, { method: "POST", body: script })).json();
  t.after(() => fetch(agent.control, { method: "DELETE" }));
  return agent;
}

/** The code under test: it streams an answer, and refuses one that is incomplete. */
async function ask(agent, text) {
  const response = await fetch(`${agent.rest}/message:stream`, {
    method: "POST",
    headers: { "Content-Type": "application/a2a+json", "A2A-Version": "1.0" },
    body: JSON.stringify({ message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] } }),
  });
  const lines = (await response.text()).split("\n").filter((line) => line.startsWith("data:"));
  const events = lines.map((line) => JSON.parse(line.slice("data:".length)));
  if (events.at(-1).statusUpdate?.status.state !== "TASK_STATE_COMPLETED") {
    throw new Error("the answer is incomplete");
  }
  const parts = events.flatMap((event) => event.artifactUpdate?.artifact.parts ?? []);
  return parts.map((part) => part.text).join("");
}

test("chunks add up to the answer", async (t) => {
  const agent = await mockAgent(t);

  assert.equal(await ask(agent, "Why?"), 'You asked "Why?". That is a good question.');

  const { requests } = await (await fetch(`${agent.control}/journal`)).json();
  assert.equal(requests.length, 1);
  assert.equal(requests[0].headers["a2a-version"], "1.0");
});

test("a stream that ends early is not taken for an answer", async (t) => {
  const agent = await mockAgent(t);
  const trouble = { afterEvents: 4, close: true };
  await fetch(`${agent.control}/trouble`, { method: "POST", body: JSON.stringify(trouble) });

  await assert.rejects(ask(agent, "Why?"), /incomplete/);
});

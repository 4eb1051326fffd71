// Install the npm package, and run `node --test examples/node/chat.test.mjs`.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { mockAgent } from "a2a-tck-rs";

const CHAT = new URL("../chat.yaml", import.meta.url);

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
  const agent = await mockAgent(CHAT);
  t.after(agent.close);

  assert.equal(await ask(agent, "Why?"), 'You asked "Why?". That is a good question.');

  const requests = await agent.requests();
  assert.equal(requests.length, 1);
  assert.equal(requests[0].headers["a2a-version"], "1.0");
});

test("a stream that ends early is not taken for an answer", async (t) => {
  const agent = await mockAgent(CHAT);
  t.after(agent.close);
  await agent.addTrouble({ afterEvents: 4, close: true });

  await assert.rejects(ask(agent, "Why?"), /incomplete/);
});

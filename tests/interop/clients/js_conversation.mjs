// Sends each argument to the agent at $A2A_URL, answers one question, and prints what comes.
import { randomUUID } from "node:crypto";
import * as a2a from "@a2a-js/sdk";
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";

const legacyCompat = { enabled: true };
const client = await new ClientFactory({
  transports: [new JsonRpcTransportFactory({ legacyCompat })],
  cardResolver: new DefaultAgentCardResolver({ legacyCompat }),
}).createFromUrl(process.env.A2A_URL);

async function send(text, task = {}) {
  const ids = { messageId: randomUUID(), taskId: task.id, contextId: task.contextId };
  const message = { ...ids, role: "ROLE_USER", parts: [{ text }] };
  const reply = await client.sendMessage(a2a.SendMessageRequest.fromJSON({ message }));
  const holders = [reply, ...(reply.artifacts ?? []), reply.status?.message];
  const parts = holders.flatMap((holder) => holder?.parts ?? []);
  const shown = parts.map(({ content }) => (content.$case === "text" ? content.value : content.$case));
  console.log(reply.status?.state, JSON.stringify(shown));
  return reply;
}

for (const text of process.argv.slice(2)) {
  const reply = await send(text);
  if (reply.status?.state === a2a.TaskState.TASK_STATE_INPUT_REQUIRED) await send("Oslo", reply);
}

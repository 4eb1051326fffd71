// A client of the control API of `a2a-tck serve`. It is CommonJS, so that Jest loads it as it is.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { readFile } = require("node:fs/promises");
const { createInterface } = require("node:readline");
const { programPath } = require("./program.js");

// Kept now, since a test may put a stub in its place.
const { fetch } = globalThis;

class MockError extends Error {
  name = "MockError";
}

/** @type {Promise<string> | undefined} */
let ownFixture;

/** Starts a fixture that ends with this process, and returns the URL of its control API. */
async function startFixture() {
  const program = programPath();
  const options = ["--port", "0", "--json", "--stop-on-stdin-close"];
  const child = spawn(program, ["serve", ...options], { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn");
  for await (const ready of createInterface(child.stdout)) {
    // Neither may keep the tests from ending.
    child.stdout.destroy();
    child.unref();
    return JSON.parse(ready).control;
  }
  throw new MockError(`\`${program} serve\` did not start; its standard error says why`);
}

/**
 * @param {string} method
 * @param {string} url
 * @param {object} [query] An array repeats its name.
 * @param {string | Uint8Array<ArrayBuffer>} [body]
 * @returns {Promise<any>}
 */
async function call(method, url, query = {}, body = undefined) {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(name, value);
  }
  const token = process.env.A2A_TCK_CONTROL_TOKEN;
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(`${url}?${search}`, { method, headers, body });
  const answer = JSON.parse((await response.text()) || "null");
  if (!response.ok) throw new MockError(answer.error);
  return answer;
}

/** @type {typeof import("./types").mockAgent} */
async function mockAgent(script, { quirks, faults, grpc = false } = {}) {
  const file = typeof script === "string" || script instanceof URL ? script : undefined;
  const body = file === undefined ? JSON.stringify(script) : await readFile(file);
  const fixture = process.env.A2A_CONTROL_URL || (await (ownFixture ??= startFixture()));
  const made = await call("POST", `${fixture}/agents`, { quirk: quirks, fault: faults, grpc, file }, body);
  const close = () => call("DELETE", made.control, { missingOk: true });
  /** @type {import("./types").MockAgentMethods} */
  const methods = {
    addTrouble: (trouble) => call("POST", `${made.control}/trouble`, {}, JSON.stringify(trouble)),
    clearTrouble: () => call("DELETE", `${made.control}/trouble`),
    expireTokens: () => call("POST", `${made.control}/tokens/expire`),
    async release(gate, taskId) {
      const url = `${made.control}/gates/${encodeURIComponent(gate)}/release`;
      return (await call("POST", url, { taskId })).released;
    },
    requests: async (filter) => (await call("GET", `${made.control}/journal`, filter)).requests,
    close,
    [Symbol.asyncDispose]: close,
  };
  return { ...made, ...methods };
}

module.exports = { MockError, mockAgent };

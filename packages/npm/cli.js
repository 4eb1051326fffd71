#!/usr/bin/env node
// The `a2a-tck` command: it runs the program, and ends as that does.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { programPath } = require("./program.js");

async function run() {
  const child = spawn(programPath(), process.argv.slice(2), { stdio: "inherit" });
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGINT", () => {
    // A terminal sends Ctrl-C to the program too, and a second one would cut its clean-up short.
    if (![0, 1, 2].some(isatty)) child.kill("SIGINT");
  });
  const [code, signal] = await once(child, "exit");
  process.exitCode = code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
}

run().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});

"use strict";

/** The path of the program, which the package for this platform carries. */
exports.programPath = function programPath() {
  if (process.env.A2A_TCK) return process.env.A2A_TCK;
  const carrier = `a2a-tck-rs-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${carrier}/a2a-tck${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    const fix = "Install it, or build a2a-tck with Cargo and put its path in A2A_TCK.";
    throw new Error(`${carrier}, the package with the program, is not installed. ${fix}`, { cause });
  }
};

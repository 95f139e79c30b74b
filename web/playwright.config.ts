import { defineConfig } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { join } from "node:path";

function findChromium(): string {
  return execFileSync(join(import.meta.dirname, "../scripts/find-chromium"), { encoding: "utf8" }).trim();
}

const OFF_THE_NETWORK = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export default defineConfig({
  testDir: "tests",
  outputDir: "../build/browser-tests",
  globalSetup: "./tests/stage.ts",
  reporter: "list",
  workers: 2,
  // These only keep a broken test from hanging.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", ...OFF_THE_NETWORK] },
  },
});

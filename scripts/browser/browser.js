// A browser and a folder to work in. BROWSER is `chromium`, or a Firefox such as `firefox-esr`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch } from "puppeteer-core";

const name = process.env.BROWSER ?? "chromium";
export const isFirefox = name.includes("firefox");
export const work = mkdtempSync(join(tmpdir(), "boxscore-"));
export const browser = await launch({
  browser: isFirefox ? "firefox" : "chrome",
  executablePath: execFileSync("sh", ["-c", 'command -v "$0"', name]).toString().trim(),
  // Chromium's sandbox refuses to start as root, as in a container. It opens only our own files.
  args: isFirefox ? [] : ["--disable-gpu", "--disable-quic", "--no-sandbox"],
});

export async function finish() {
  await browser.close();
  rmSync(work, { recursive: true });
}

export const addressOf = (file) => pathToFileURL(resolve(work, file)).href;

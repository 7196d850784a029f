// What the browser tests share: a folder to work in, the CLI, and a browser.
//
// BOXSCORE is a built cargo-boxscore. BROWSER is `chromium`, or a Firefox such as `firefox-esr`.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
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

/** Runs the CLI, which must exit with `code`. */
export function boxscore(code, ...words) {
  const env = { ...process.env, CARGO_TARGET_DIR: join(work, "target") };
  const ran = spawnSync(resolve(process.env.BOXSCORE), words, { cwd: work, env });
  assert.equal(ran.status, code, String(ran.stderr));
}

export function write(file, text) {
  mkdirSync(dirname(join(work, file)), { recursive: true });
  writeFileSync(join(work, file), text);
}

export const readJson = (file) => JSON.parse(readFileSync(join(work, file)));
export const addressOf = (file) => pathToFileURL(resolve(work, file)).href;

/** Opens a file, runs `steps`, and fails on any error, dialog or request for something else. */
export async function visit(file, options, steps) {
  const {
    width = 1200,
    height = 800,
    hash = "",
    scripts = true,
    hasTouch = false,
    ready = "#app table",
  } = options;
  const page = await browser.newPage();
  const problems = [];
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on(
    "request",
    (request) => /^(file|data|blob):/.test(request.url()) || problems.push(request.url()),
  );
  await page.setViewport({ width, height, hasTouch });
  if (!scripts) await page.setJavaScriptEnabled(false);
  await page.goto(addressOf(file) + hash);
  if (scripts) await page.waitForSelector(ready);
  await steps(page);
  assert.deepEqual(problems, []);
  await page.close();
}

/** The text of each element that `selector` finds. */
export const texts = (page, selector) =>
  page.$$eval(selector, (all) => all.map((one) => one.textContent));

export const text = async (page, selector) => (await texts(page, selector)).join("\n");

/** For each row that `selector` finds, the text of its cells. */
export const cells = (page, selector) =>
  page.$$eval(selector, (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
  );

/** The text of one cell of the first row that `selector` finds, by its column's title. */
export const cellUnder = (page, selector, title) =>
  page.$eval(
    selector,
    (row, wanted) => {
      const titles = [...row.closest("table").tHead.rows[0].cells].map((one) => one.textContent);
      return row.cells[titles.indexOf(wanted)].textContent;
    },
    title,
  );

/** The text of the element that has the focus. */
export const focused = (page) => page.evaluate(() => document.activeElement.textContent);

/** Whether an element is in the window, with no bar over it. */
export const isInView = (page, selector) =>
  page.$eval(selector, (element) => {
    const { left, top, bottom, height } = element.getBoundingClientRect();
    const onTop = document.elementFromPoint(left + 2, top + height / 2);
    const isCovered = Boolean(onTop?.closest(".measures, .status")) && !element.contains(onTop);
    return top >= 0 && bottom <= innerHeight + 1 && !isCovered;
  });

/** Presses a link, and waits until what it leads to has the focus. */
export async function followLink(page, selector) {
  await press(page, selector);
  await page.waitForFunction(() => document.activeElement.matches("h2, button"));
}

/** Focuses an element, and presses Enter on it. */
export async function press(page, selector) {
  await page.focus(selector);
  await page.keyboard.press("Enter");
}

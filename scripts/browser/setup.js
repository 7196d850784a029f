// What the browser tests share: the CLI, and a page to look at. BOXSCORE is a built cargo-boxscore.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { addressOf, browser, finish, work } from "./browser.js";

after(finish);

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
  await steps(Object.assign(page, helpersFor(page)));
  assert.deepEqual(problems, []);
  await page.close();
}

/** The methods that the tests add to Puppeteer's page. */
const helpersFor = (page) => ({
  /** The text of each element that `selector` finds. */
  texts: (selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent)),

  text: async (selector) => (await page.texts(selector)).join("\n"),

  /** The name of each row in the main table. */
  rowNames: () => page.texts("#rows button.plain"),

  /** For each row that `selector` finds, the text of its cells. */
  cells: (selector) =>
    page.$$eval(selector, (rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
    ),

  /** The text of one cell of the first row that `selector` finds, by its column's title. */
  cellUnder: (selector, title) =>
    page.$eval(
      selector,
      (row, wanted) => {
        const titles = [...row.closest("table").tHead.rows[0].cells].map((one) => one.textContent);
        return row.cells[titles.indexOf(wanted)].textContent;
      },
      title,
    ),

  /** The text of the element that has the focus. */
  focused: () => page.evaluate(() => document.activeElement.textContent),

  theme: () => page.$eval("html", (root) => root.style.colorScheme),

  /** Whether the page needs no scrolling sideways. */
  fits: async () => (await page.$eval("html", (root) => root.scrollWidth)) <= page.viewport().width,

  /** Whether an element is in the window, with no bar over it. */
  isInView: (selector) =>
    page.$eval(selector, (element) => {
      const { left, top, bottom, height } = element.getBoundingClientRect();
      const onTop = document.elementFromPoint(left + 2, top + height / 2);
      const isCovered = Boolean(onTop?.closest(".measures, .status")) && !element.contains(onTop);
      return top >= 0 && bottom <= innerHeight + 1 && !isCovered;
    }),

  /** Presses a link, and waits until what it leads to has the focus. */
  async followLink(selector) {
    await page.press(selector);
    await page.waitForFunction(() => document.activeElement.matches("h2, button"));
  },

  /** Focuses an element, and presses Enter on it. */
  async press(selector) {
    await page.focus(selector);
    await page.keyboard.press("Enter");
  },
});

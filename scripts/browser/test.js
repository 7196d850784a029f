// Drives real reports in Chromium, and loads the DHAT export in Valgrind's own viewer.
//
//   node scripts/browser/test.js CARGO_BOXSCORE
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const VIEWER = process.env.DH_VIEW ?? "/usr/libexec/valgrind/dh_view.html";
const AWKWARD = `Vec<T> </noscript></script><img src=x onerror="alert(1)"> a|b; 한글 5%`;

const work = mkdtempSync(join(tmpdir(), "boxscore-"));
const boxscore = (...words) => execFileSync(resolve(process.argv[2]), words, { cwd: work, stdio: "pipe" });
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});

/** Opens a file, runs `steps`, and fails on any console error, dialog or request for something else. */
async function visit(file, options, steps) {
  const page = await browser.newPage(options);
  const problems = [];
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on("request", (request) => file !== VIEWER && !request.url().includes(file) && problems.push(request.url()));
  await page.goto(pathToFileURL(resolve(work, file)).href);
  await steps(page);
  assert.deepEqual(problems, []);
  await page.close();
}

const names = (page) => page.locator("#scenarios tbody tr:visible td:first-child").allTextContents();

try {
  boxscore("demo", "--out", "demo", "--duration", "0.1", "--interval", "0.05", "--export", "dhat");
  const results = JSON.parse(readFileSync(join(work, "demo/results.json")));

  await visit("demo/index.html", {}, async (page) => {
    const header = page.locator("#scenarios").getByRole("button", { name: "Allocations" });
    await header.press("Enter");
    assert.equal((await names(page))[0], "enum/list-length/boxed/10000");
    await header.press("Enter");
    assert.equal((await names(page)).at(-1), "enum/list-length/boxed/10000");

    await page.getByLabel("Filter scenarios").fill("dict box<colour> miss");
    assert.deepEqual(await names(page), ["enum/dict-contains-key/boxed/miss", "enum/dict-contains-key/non-generic/miss"]);
    await page.locator("#scenarios a:visible").first().press("Enter");
    const opened = page.locator("details.scenario[open]");
    assert.match(await opened.locator("mark").innerText(), /Box::new\(\*item\)/);
    assert.ok(await opened.locator(".flame").isVisible());
  });

  await visit("demo/index.html", { viewport: { width: 360, height: 700 }, colorScheme: "dark" }, async (page) => {
    await page.locator(".tile.bad").first().click();
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.notEqual(await paper(), "rgb(255, 255, 255)");
    await page.getByRole("button", { name: "Light or dark" }).click();
    assert.equal(await paper(), "rgb(255, 255, 255)");
  });

  // A large report packs its details away. They must still open, with scripts and without.
  const { lesson, ...boxed } = results.scenarios.find(({ name }) => name === "enum/list-contains/boxed/first");
  const scenarios = Array.from({ length: 300 }, (_, index) => ({ ...boxed, name: index ? `s${index}` : AWKWARD }));
  writeFileSync(join(work, "large.json"), JSON.stringify({ ...results, scenarios, experiments: [] }));
  boxscore("report", "large.json", "--out", "large");
  await visit("large/index.html", {}, async (page) => {
    await page.getByRole("link", { name: AWKWARD }).click();
    await page.reload();
    assert.equal(await page.locator("details.scenario[open] > summary").textContent(), AWKWARD);
    assert.ok(await page.locator("details.scenario[open] .flame").isVisible());
  });
  await visit("large/index.html", { javaScriptEnabled: false }, async (page) => {
    await page.locator("details.scenario > summary").first().click();
    assert.match(await page.locator("details.scenario[open]").innerText(), /Mean of 1,000 calls\s+2\s+8/);
  });

  await visit(VIEWER, {}, async (page) => {
    await page.locator("input[type=file]").setInputFiles(join(work, "demo/dhat-heap.json"));
    await page.getByText("PP 1/1").first().waitFor();
    const total = (figure) => results.scenarios.reduce((sum, one) => sum + Math.round(one.per_call[figure] * one.calls), 0);
    const [, bytes, blocks] = (await page.locator("body").innerText()).match(/Total:\s+([\d,]+) bytes .* in ([\d,]+) blocks/);
    assert.deepEqual([bytes, blocks], [total("bytes").toLocaleString("en"), total("allocs").toLocaleString("en")]);
  });
  console.log("The browser tests passed.");
} finally {
  await browser.close();
  rmSync(work, { recursive: true });
}

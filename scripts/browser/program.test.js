// The page of a whole program: its table, callers, flame graph and timeline.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isFirefox } from "./browser.js";
import { boxscore, visit, write } from "./setup.js";

write("Cargo.toml", '[package]\nname = "app"\nedition = "2024"\n');
write("src/main.rs", readFileSync(new URL("program.rs.txt", import.meta.url)));
boxscore(0, "profile", "--out", "first", "--", "--token", "swordfish");
boxscore(0, "profile", "--out", "second", "--", "more");
boxscore(1, "compare", "first/results.json", "second/results.json", "--out", "both");

const PAGE = "first/index.html";
/** A run that is long enough starts with its time, which differs from run to run. */
const BY_COUNT = { hash: "#?by=allocs" };
const frames = (page) => page.$$eval(".flame button", (all) => all.map((one) => one.ariaLabel));
const frame = (name) => `.flame button[aria-label^="${name}"]`;

test("it says what was run, when, and how it ended", () =>
  visit(PAGE, {}, async (page) => {
    const facts = await page.text(".facts li");
    assert.match(facts, /cargo boxscore profile --out first -- \*\*\* \*\*\*\n20\d\d-.* UTC/);
    assert.match(facts, /app exited with code 0/);
  }));

test("one measure drives the table and the flame graph, and Back undoes it", () =>
  visit(PAGE, {}, async (page) => {
    await page.press("#by-allocs");
    assert.match((await page.rowNames())[0], /^Box<.* and 19 other types src\/main.rs:27/);
    await page.press("#by-bytes");
    assert.match((await page.rowNames())[0], /^Vec<u64> src\/main.rs:21/);
    assert.match((await frames(page)).at(-1), / (bytes|.B), /);
    await page.press("#by-leak");
    assert.match((await page.rowNames())[0], /^String src\/main.rs:6 in name/);
    assert.match((await frames(page)).join("\n"), /app::rare_caller: 60 bytes still live, 100%/);
    await page.evaluate(() => history.back());
    await page.waitForSelector('#by-bytes[aria-pressed="true"]');
    assert.match((await page.rowNames())[0], /^Vec<u64>/);
  }));

test("a leak is shown under the caller that leaks, and the view survives a reload", () =>
  visit(PAGE, {}, async (page) => {
    await page.press("#by-leak");
    await page.press("#row-0");
    await page.reload();
    await page.waitForSelector(".detail");
    assert.match(await page.text(".detail mark"), /to_owned/);
    assert.match((await page.texts(".detail .stack li"))[0], /^name src\/main.rs:6/);
    const [rare, common] = await page.texts(".caller");
    assert.match(rare, /^100% 10 allocations.*60 bytes still live.*rare_caller/);
    assert.match(common, /^0% 90 allocations.*common_caller/);
    assert.doesNotMatch(common, /still live/);

    await page.press(".caller button");
    assert.match(await page.text(".detail mark"), /mem::forget/);
    assert.deepEqual(await page.texts(".detail .stack .std"), []);
    await page.press("#std");
    assert.ok((await page.texts(".detail .stack .std")).length > 0);
  }));

test("rows group, sort, turn pages and are searched", () =>
  visit(PAGE, BY_COUNT, async (page) => {
    await page.press("#group-type");
    await page.press("#page-Last");
    assert.match((await page.rowNames()).join(), /Vec<u64>/);
    await page.type('[aria-label="Search the rows"]', "u8; 17");
    assert.deepEqual(await page.rowNames(), ["Box<[u8; 17]>"]);
    await page.press("#row-0");
    assert.match(await page.text(".detail"), /src\/main.rs:27 in churn500/);
    await page.evaluate(() => history.go(-2));
    await page.waitForFunction(() => !location.hash.includes("q="));
    await page.press("#group-function");
    assert.match((await page.texts("#rows tbody tr"))[0], /^churn 10,000105 kB/);
    await page.press("#rows-column-0");
    assert.match((await page.rowNames())[0], /^a_function/);
    await page.press("#group-crate");
    assert.equal((await page.rowNames())[0].trim(), "app");
  }));

test("the flame graph zooms, searches and inverts, by keyboard too", () =>
  visit(PAGE, BY_COUNT, async (page) => {
    await page.type('[aria-label="Search the frames"]', "churn");
    assert.match(await page.text("#matched"), /^9\d(\.\d)?% is under/);
    assert.deepEqual(await page.texts(".flame .match"), ["app::churn"]);
    await page.focus(frame("app::churn"));
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    assert.match(await page.text(".status"), /^Box<\[u8; \d+\]>: 500 allocations/);
    assert.equal(await page.evaluate(() => document.activeElement.style.width), "100%");
    await page.press("#inverted");
    assert.match((await frames(page))[1], /^Box</);
  }));

test("a cut label keeps the function's own name", () =>
  visit(PAGE, { width: 390 }, async (page) => {
    await page.press("#by-peak");
    const label = await page.text(frame("app::a_function"));
    assert.equal(label, "a_function_with_a_long_name_that_holds_the_peak");
  }));

test("two runs show their difference", () =>
  visit("both/index.html", BY_COUNT, async (page) => {
    assert.match(await page.text("h1"), /^Failed: 1 worse/);
    await page.press("#diff");
    assert.match((await frames(page)).join("\n"), /common_caller: 90 -> 900 allocations \(\+810\)/);
    await page.press("#group-function");
    assert.match(await page.text("#rows tbody tr"), /^name \d.*\+810$/m);
  }));

test("the timeline shows what was live, and what changed", () =>
  visit(PAGE, {}, async (page) => {
    assert.match((await page.texts("#holders tbody tr"))[0], /^Vec<u64>.*8.39 MB$/);
    const chart = await page.$(".timeline");
    await chart.scrollIntoView();
    const { x, y, width } = await chart.boundingBox();
    await page.mouse.move(x + 1, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + width - 1, y + 50);
    await page.mouse.up();
    assert.match(await page.text("#holders tbody tr"), /^String src\/main.rs:6.*\+60 B$/m);
    await page.focus(".slider input");
    await page.keyboard.press("End");
    assert.doesNotMatch(await page.text("#holders th"), /Change/);
  }));

test("at phone width every figure is on the screen", () =>
  visit(PAGE, { width: 390 }, async (page) => {
    await page.press("#row-0");
    const edges = await page.$$eval("#app td.n", (all) =>
      all.map((cell) => cell.getBoundingClientRect().right),
    );
    const label = await page.$eval(
      "#rows td.n:nth-child(2)",
      (cell) => getComputedStyle(cell, "::before").content,
    );
    assert.match(label, /^"(Time|Allocations)"$/);
    assert.ok(edges.length > 50 && Math.max(...edges) <= 390);
    assert.ok(await page.fits());
  }));

const skip = isFirefox && "Firefox's driver cannot turn scripts off";
test("without scripts, the largest line and the leak are still there", { skip }, () =>
  visit(PAGE, { scripts: false }, async (page) => {
    const table = await page.text("noscript tr");
    assert.match(table, /Vec<u64> at src\/main.rs:21/);
    assert.match(table, /String at src\/main.rs:6 in name.*60$/m);
  }),
);

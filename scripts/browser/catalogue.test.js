// The page of many scenarios, and the DHAT export in Valgrind's own viewer.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { work } from "./browser.js";
import { boxscore, readJson, visit, write } from "./setup.js";

const VIEWER = process.env.DH_VIEW ?? "/usr/libexec/valgrind/dh_view.html";
const AWKWARD = `Vec<T> </noscript></script><img src=x onerror="alert(1)"> a|b; 한글 5% a+b?c=d&e#f`;

boxscore(0, "demo", "--out", "demo", "--duration", "0.1", "--interval", "0.05", "--export", "dhat");
const results = readJson("demo/results.json");
const names = (page) => page.texts("#scenarios tbody a");

test("the demo runs its seven experiments", () => assert.equal(results.experiments.length, 7));

test("scenarios sort, filter and open", () =>
  visit("demo/index.html", {}, async (page) => {
    await page.press("#scenarios-column-1");
    assert.equal((await names(page))[0], "enum/list-length/boxed/10000");
    await page.keyboard.press("Enter");
    await page.press("#list-Last");
    assert.equal((await names(page)).at(-1), "enum/list-length/boxed/10000");

    await page.type('[aria-label^="Filter"]', "dict box<colour> miss");
    assert.deepEqual((await names(page)).toSorted(), [
      "enum/dict-contains-key/boxed/miss",
      "enum/dict-contains-key/non-generic/miss",
    ]);
    await page.followLink('#scenarios a[href*="/boxed/"]');
    await page.press("#row-0");
    assert.match((await page.texts(".detail mark"))[0], /Box::new\(\*item\)/);
  }));

test("the story comes first, and a tile shows the row that it counts", () =>
  visit("demo/index.html", { hash: "#?theme=dark" }, async (page) => {
    assert.match((await page.texts("main > :first-child"))[0], /^Does an enum/);
    const story = (await page.texts("main > p")).join(" ");
    assert.match(story, /New objects go into a small area, the nursery/);
    assert.match(story, /GC.CollectionCount says how many collections/);
    await page.followLink(".tile.bad");
    assert.match((await page.texts('[aria-expanded="true"]'))[0], /^Box<Colour>/);
    assert.ok(await page.isInView('[aria-expanded="true"]'));
    assert.equal(await page.theme(), "dark");
  }));

test("it fits a phone, in both themes, and no legend's items touch", () =>
  visit("demo/index.html", { width: 360 }, async (page) => {
    await page.followLink(".tile.bad");
    assert.ok(await page.fits());
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const first = await paper();
    await page.press("header button");
    assert.notEqual(await paper(), first);

    const gaps = await page.$$eval("figure svg", (charts) =>
      charts.flatMap((chart) => {
        const legend = [...chart.querySelectorAll('text[y="40"]')].map((text) => text.getBBox());
        const markers = legend.map(
          (box, index) =>
            index % 2 === 0 && index > 0 && box.x - legend[index - 1].x - legend[index - 1].width,
        );
        return markers.filter((gap) => gap !== false);
      }),
    );
    assert.ok(gaps.length > 5 && Math.min(...gaps) >= 8, String(gaps));
  }));

test("any name stays text, and has a link that lasts", () => {
  const boxed = results.scenarios.find(({ name }) => name === "enum/list-contains/boxed/first");
  const site = { ...boxed.sites[0], type: AWKWARD, function: AWKWARD };
  const frames = boxed.frames.map((frame) => ({ ...frame, function: AWKWARD }));
  const plain = { ...boxed, lesson: undefined, sites: [site], frames };
  const scenarios = Array.from({ length: 300 }, (_, index) => ({
    ...plain,
    name: index < 299 ? `s${index}` : AWKWARD,
  }));
  write("large.json", JSON.stringify({ ...results, scenarios, experiments: [] }));
  boxscore(0, "report", "large.json", "--out", "large");
  return visit("large/index.html", {}, async (page) => {
    await page.press("#list-Last");
    await page.followLink("#scenario-19");
    await page.press("#row-0");
    await page.reload();
    await page.waitForSelector(".detail");
    assert.deepEqual(await page.texts("#explorer h2"), [AWKWARD]);
    assert.deepEqual(await page.texts("#row-0 code"), [`Box<${AWKWARD}>`]);
    assert.deepEqual(await page.texts("img"), []);
  });
});

test("DHAT's viewer finds the same totals", () =>
  visit(VIEWER, { ready: "input[type=file]" }, async (page) => {
    await (await page.$("input[type=file]")).uploadFile(join(work, "demo/dhat-heap.json"));
    await page.waitForFunction(() => document.body.innerText.includes("PP 1/1"));
    const total = (figure) =>
      results.scenarios.reduce((sum, one) => sum + Math.round(one.per_call[figure] * one.calls), 0);
    const text = await page.evaluate(() => document.body.innerText);
    const [, bytes, blocks] = text.match(/Total:\s+([\d,]+) bytes .* in ([\d,]+) blocks/);
    assert.deepEqual(
      [bytes, blocks],
      [total("bytes").toLocaleString("en"), total("allocs").toLocaleString("en")],
    );
  }));

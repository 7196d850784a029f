// A program's first screen, and what each measure does to its rows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { main, own, PROGRAM, report, scenario, site } from "./made-up.js";
import { visit } from "./setup.js";

const build = own("app::build", "src/tree.rs", 7);
const copy = own("app::copy", "src/copy.rs", 3);
const timeline = {
  x: "seconds",
  y: "live bytes",
  points: [
    [0, 0],
    [1, 141_000_000],
  ],
  held: [[], [[1, 141_000_000]]],
  resident: [1, 223_000_000],
};

/** One line boxes most often, and has a `Vec` that holds the peak. Another line takes the time. */
function app(isSampled) {
  const sampled = (figures) => (isSampled ? figures : {});
  const large = {
    bytes: 141_204_992,
    peak_bytes: 141_000_000,
    size_range: [141_204_992, 141_204_992],
  };
  const sites = [
    site("box", "Node", 9000, [build, main], sampled({ time_share: 0.03 })),
    site("vec", "Vec<u8>", 1, [build, main], { ...large, leaked_bytes: 64, growing: true }),
    site("string", "String", 500, [copy, main], sampled({ time_share: 0.35, spare_bytes: 3000 })),
  ];
  const time = sampled({ time_share: 0.38, time_margin: 0.02, cpu_seconds: 0.32 });
  return scenario("app", sites, { ...PROGRAM, timeline, ...time });
}

function caller() {
  const render = { function: "html::render", file: "html-0.4.1/src/render.rs", line: 40 };
  // A path dependency's files have no folder of their own.
  const wrap = { function: "text::wrap", file: "src/lib.rs", line: 9 };
  const push = { function: "alloc::vec::Vec::push", file: "alloc/src/vec/mod.rs", line: 2 };
  const sites = [
    site("string", "String", 70, [render, main]),
    site("vec", "Vec<Line>", 20, [push, wrap, render, main]),
    site("box", "Options", 1, [main]),
  ];
  return scenario("app", sites, PROGRAM);
}

report("timed", { scenarios: [app(true)] });
report("untimed", { scenarios: [app(false)] });
const [started] = app(false).sites;
const foreign = { ...started, type: "Thread", foreign: true };
report("foreign", { scenarios: [{ ...app(false), sites: [started, foreign] }] });
report("caller", { scenarios: [caller()] });
report("crashed", { scenarios: [{ ...app(true), ended: { signal: 11 } }] });
const busy = [site("string", "String", 5, [copy, main], { time_share: 0.1 })];
const helper = scenario("helper", busy, { ...PROGRAM, time_share: 0.1, cpu_seconds: 0.96 });
report("processes", { scenarios: [app(true), helper, scenario("brief", [], PROGRAM)] });

const NAME = "Expr<img src=x>";
const heap = {
  bytes: 141_000_000,
  types: [
    {
      type: NAME,
      size: 64,
      values: 9,
      items: 9,
      variants: [{ name: "Leaf", size: 16, values: 9 }],
    },
  ],
  tree: [{ field: "Tree.nodes", bytes: 141_000_000 }],
  findings: [
    { kind: "box", subject: NAME, saves_bytes: 9_000_000, adds_allocs: 1, text: "Box it." },
  ],
};
report("heap", { scenarios: [{ ...app(false), heap }] });

const TIMED = "timed/index.html";
const measures = (page) => page.texts(".measures button");

test("a program's first screen has what it costs, a picture, and sizes", () =>
  visit(TIMED, {}, async (page) => {
    const cost = "38% ± 2 of 0.32 s of CPU time went to allocating, resizing and freeing";
    assert.equal(await page.text("h1"), cost);
    assert.ok((await page.texts(".tile")).includes("At the peak141 MB141,000,000 bytes"));
    for (const selector of [".tiles", ".timeline", "#row-0"])
      assert.ok(await page.isInView(selector), selector);
    assert.equal(await page.$("#boxed"), null);
    assert.doesNotMatch(await page.text("#rows"), /\d,\d{3},\d{3}/);
    assert.notEqual(await page.$('#rows td[title="141,276,992 bytes"]'), null);
    assert.doesNotMatch(await page.text("#app"), /resident/i);
  }));

test("a bad ending comes before the cost", () =>
  visit("crashed/index.html", {}, async (page) => {
    assert.match(await page.text("h1.bad"), /^app was killed by signal 11/);
    assert.match(await page.text(".answer"), /^38% ± 2/);
  }));

test("time is the first measure, and it and waste drive the rows and the flame graph", () =>
  visit(TIMED, {}, async (page) => {
    assert.equal(await page.text('.measures [aria-pressed="true"]'), "Time");
    assert.deepEqual((await page.cells("#rows tbody tr"))[0].slice(0, 2), [
      "String src/copy.rs:3 in copy",
      "35.0%",
    ]);
    assert.notEqual(await page.$('.flame [aria-label="app::copy: 35.0% of CPU time"]'), null);
    await page.press("#by-waste");
    assert.equal(await page.cellUnder("#rows tbody tr", "Never written"), "3 kB");
    assert.equal(await page.text(".status"), "all: 3,000 bytes never written, 100%");
  }));

test("a measure that the results lack is not offered, even to a link", () =>
  visit("untimed/index.html", { hash: "#?by=time" }, async (page) => {
    assert.deepEqual(await measures(page), ["Allocations", "Bytes", "At the peak", "Still live"]);
    assert.match((await page.rowNames())[0], /^Box<Node>/);
    const cost = "app made 9,501 allocations of 141 MB in all, and held 141 MB at its peak";
    assert.equal(await page.text("h1"), cost);
  }));

test("each process's time counts by how long it ran", () =>
  visit("processes/index.html", {}, async (page) => {
    assert.match(await page.text("h1"), /^17% ± 1 of 1.28 s/);
    const times = (await page.cells("#scenarios tbody tr")).map((row) => row[1]);
    assert.deepEqual(times, ["9.5%", "7.5%", "0", "17.0%"]);
    assert.equal(await page.cellUnder("#rows .total", "Time"), "17.0%");
    await page.followLink("#scenario-0");
    assert.match(await page.text("#explorer"), /In this process, 38% ± 2 of 0.32 s/);
  }));

test("a row is named after the type that holds the measure", () =>
  visit(TIMED, {}, async (page) => {
    const names = { allocs: "Box<Node>", bytes: "Vec<u8>", peak: "Vec<u8>", leak: "Vec<u8>" };
    for (const [measure, type] of Object.entries(names)) {
      await page.press(`#by-${measure}`);
      assert.equal((await page.rowNames())[0], `${type} and 1 other type src/tree.rs:7 in build`);
    }
    assert.deepEqual(await page.texts("#rows .badge"), ["growing"]);
  }));

test("with only boxes, a row has the facts of its boxes", () =>
  visit(TIMED, { hash: "#?row=src/tree.rs:7" }, async (page) => {
    assert.match(await page.text(".detail"), / 8 to 141,204,992 bytes each/);
    await page.press("#boxes");
    await page.press("#row-0");
    assert.match(await page.text(".detail"), /Node 8 bytes each/);
    assert.deepEqual(await page.texts("#rows .badge"), []);
  }));

test("a program whose work is one call into a dependency starts with that crate's lines", () =>
  visit("caller/index.html", {}, async (page) => {
    assert.deepEqual(await page.rowNames(), [
      "String html-0.4.1/src/render.rs:40 in render",
      "Vec<Line> text/src/lib.rs:9 in wrap",
      "Box<Options> src/main.rs:1 in main",
    ]);
    await page.press("#row-1");
    assert.match((await page.texts(".detail .stack li"))[0], /^text::wrap/);
    await page.followLink("#lines-0");
    assert.deepEqual(await page.rowNames(), ["String and 2 other types src/main.rs:1 in main"]);
    assert.equal(await page.text("#lines-0"), "html-0.4.1/src/render.rs:40 in render");
  }));

test("a snapshot comes before the rows, as text, and fits a phone", () =>
  visit("heap/index.html", { width: 360 }, async (page) => {
    assert.match(await page.text("h1"), /141 MB/);
    assert.equal(await page.text(".card code"), NAME);
    assert.equal(await page.text(".branch span"), "Tree.nodes: 141 MB");
    assert.equal(
      (await (await page.$(".variant .layout span")).boundingBox()).width,
      (360 - 32) / 4,
    );
    assert.ok(await page.fits());
  }));

test("what is in no total has its own button", () =>
  visit("foreign/index.html", {}, async (page) => {
    await page.press("#part-foreign");
    assert.equal(await page.focused(), "C code and std's start-up");
    assert.deepEqual(await page.rowNames(), ["Box<Thread> src/tree.rs:7 in build"]);
  }));

test("a second press on a column reverses the rows", () =>
  visit(TIMED, {}, async (page) => {
    for (const column of ["#rows-column-0", "#rows-column-2"]) {
      await page.press(column);
      const names = await page.rowNames();
      await page.press(column);
      assert.deepEqual(await page.rowNames(), names.toReversed());
    }
  }));

// The flame graph, the callers and the timeline, on results that are made to be hard for them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isFirefox } from "./browser.js";
import { main, own, PROGRAM, report, scenario, site } from "./made-up.js";
import { boxscore, visit } from "./setup.js";

const deep = Array.from({ length: 28 }, (_, index) =>
  own(`app::level_${28 - index}`, "src/deep.rs", 28 - index),
);
const shared = own("app::shared", "src/shared.rs", 1);

function app(slight) {
  const sites = [
    site("vec", "Vec<u8>", 60_000, [...deep, main]),
    site("string", "String", 30_000, [shared, own("app::left", "src/main.rs", 10), main]),
    site("string", "String", 10_000, [shared, own("app::right", "src/main.rs", 20), main]),
    site("box", "Small", slight, [own("app::slight", "src/main.rs", 30), main]),
  ];
  // At the first point, 64 bytes are on lines that are too small to be named.
  const timeline = {
    x: "seconds",
    y: "live bytes",
    points: [
      [0, 1064],
      [1, 50_000_000],
      [2, 30_001_000],
    ],
    held: [
      [[1, 1000]],
      [[0, 50_000_000]],
      [
        [0, 30_000_000],
        [1, 1000],
      ],
    ],
  };
  return scenario("app", sites, { ...PROGRAM, timeline });
}

report("before", { scenarios: [app(1)] });
report("after", { scenarios: [app(2)] });
boxscore(1, "compare", "before.json", "after.json", "--out", "both");
const launcher = scenario("launcher", [site("string", "String", 5, [shared, main])], PROGRAM);
report("processes", { scenarios: [launcher, app(1)] });

const PAGE = "before/index.html";
const frame = (name) => `.flame [aria-label^="app::${name}:"]`;

test("the only frame that changed can be seen and reached, however narrow", () =>
  visit("both/index.html", {}, async (page) => {
    await page.press("#diff");
    const { width } = await (await page.$(frame("slight"))).boundingBox();
    assert.ok(width >= 10);
    await page.click(frame("slight"));
    assert.equal(await page.text(".status"), "app::slight: 1 -> 2 allocations (+1)");
  }));

test("the figures of a deep frame are in view", () =>
  visit(PAGE, { height: 400 }, async (page) => {
    await page.hover(frame("level_14"));
    assert.match(await page.text(".status"), /^app::level_14: 60,000 allocations/);
    assert.ok(await page.isInView(".status"));
    await page.focus(frame("level_14"));
    for (let level = 14; level < 28; level++) {
      await page.keyboard.press("ArrowDown");
      assert.ok((await page.isInView(".status")) && (await page.isInView(":focus")));
    }
    assert.match(await page.text(".status"), /^app::level_28:/);
  }));

test("a zoom keeps its frame in view with the focus, and Escape zooms out", () =>
  visit(PAGE, { height: 400 }, async (page) => {
    await page.click(frame("level_27"));
    assert.equal(await page.$(frame("left")), null);
    assert.equal(await page.focused(), "app::level_27");
    assert.ok(await page.isInView(":focus"));
    await page.keyboard.press("Escape");
    assert.notEqual(await page.$(frame("left")), null);
    assert.equal(await page.focused(), "app::level_27");
    assert.ok(await page.isInView(":focus"));
  }));

test("Follow and its way back keep the focus among the callers", () =>
  visit(PAGE, { height: 400, hash: "#?row=src/shared.rs:1" }, async (page) => {
    await page.press(".caller:last-of-type button");
    assert.equal(await page.focused(), "One step back");
    assert.ok(await page.isInView(":focus"));
    await page.keyboard.press("Enter");
    assert.equal(await page.focused(), "Callers");
    assert.ok(await page.isInView(":focus"));
  }));

test("a line that held nothing at the start of a range grew by all that it holds", () =>
  visit(PAGE, { hash: "#?from=0&to=2" }, async (page) => {
    const [grown] = await page.cells("#holders tbody tr");
    assert.deepEqual(grown.slice(1), ["≤ 64 B", "30 MB", "+30 MB"]);
  }));

test("the timeline marks its peak, and has a way back to it", () =>
  visit(PAGE, { hash: "#?from=0&to=2" }, async (page) => {
    const chart = await (await page.$(".timeline")).boundingBox();
    const mark = await (await page.$("#peak")).boundingBox();
    assert.ok(Math.abs(mark.x - (chart.x + chart.width / 2)) < 10);
    await page.press("#to-peak");
    assert.equal(await page.text("#holders th:last-child"), "At the peak, 1 s");
  }));

test("the timeline has both axes, and a link to a range shows what fell in it", () =>
  visit(PAGE, { height: 400, hash: "#?from=1&to=2" }, async (page) => {
    assert.ok(await page.isInView("#timeline"));
    assert.equal((await page.texts(".from-left span")).join(), "0 s,0.5 s,1 s,1.5 s,2 s");
    assert.equal((await page.texts(".from-bottom span")).join(), "10 MB,20 MB,30 MB,40 MB,50 MB");
    const [fallen] = await page.cells("#holders tbody tr");
    assert.deepEqual(fallen, ["Vec<u8> src/deep.rs:28 in level_28", "50 MB", "30 MB", "-20 MB"]);
    assert.ok(await page.$eval("#holders", (table) => table.checkVisibility()));
  }));

const skip = isFirefox && "Firefox's driver does not scroll by touch";
test("a finger that scrolls over the timeline keeps the range, and a tap chooses", { skip }, () =>
  visit(PAGE, { width: 390, hasTouch: true, hash: "#?from=1&to=2" }, async (page) => {
    const corner = () => page.$eval(".timeline", (chart) => chart.getBoundingClientRect().toJSON());
    const { x, y } = await corner();
    const finger = await page.touchscreen.touchStart(x + 5, y + 20);
    for (const down of [40, 80, 120]) await finger.move(x + 6, y + 20 + down);
    // A finger that lifts while it moves would leave the page rolling under the tap.
    await new Promise((done) => setTimeout(done, 200));
    await finger.end();
    assert.equal(await page.evaluate(() => location.hash), "#?from=1&to=2");
    await page.touchscreen.tap(x + 5, (await corner()).y + 60);
    await page.waitForFunction(() => location.hash === "#?from=0&to=0");
  }),
);

test("a frame that a search finds can be seen and reached, however narrow", () =>
  visit(PAGE, {}, async (page) => {
    assert.equal(await page.$(frame("slight")), null);
    await page.type("#mark", "small");
    assert.deepEqual(await page.texts('[id^="match-"]'), ["Box<Small> 1"]);
    assert.ok((await (await page.$(".flame .match")).boundingBox()).width >= 10);
    await page.press("#match-0");
    assert.match(await page.text(".status"), /^Box<Small>: 1 allocation/);
    assert.equal(await page.text(".flame .match"), "Box<Small>");
  }));

test("a program's processes are added up, and the largest one's timeline leads to its rows", () =>
  visit("processes/index.html", {}, async (page) => {
    assert.equal(await page.text("#opened"), "The sum of 2 processes");
    const [, strings] = await page.cells("#rows tbody tr");
    assert.deepEqual([strings[1], strings.at(-1)], ["40,005", "2"]);
    await page.press("#moment summary");
    await page.followLink("#holder-0");
    assert.equal(await page.text("#opened"), "app");
    assert.equal(await page.focused(), "Vec<u8> src/deep.rs:28 in level_28");
  }));

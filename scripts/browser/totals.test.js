// The page of a failed check: that its totals add up, and what its filter finds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { own, report, scenario, site, TEST } from "./made-up.js";
import { boxscore, visit } from "./setup.js";

const parse = own("app::parse", "src/parse.rs", 10);
const decode = { function: "serde::decode", file: "serde-1.0.228/src/de.rs", line: 9 };
const PRINTED = "assertion `left == right` failed\n  left: <img src=x>";

/** Each test has the product's boxes and strings, and a list of its own. */
function one(name, boxes, strings = 20) {
  const body = own("suite::check", "tests/suite.rs", 3);
  const sites = [
    site("box", "Expr", boxes, [parse, body], { peak_bytes: 16 }),
    site("string", "String", strings, [decode, parse, body], { spare_bytes: 7, leaked_bytes: 3 }),
    site("vec", "Vec<Case>", 50, [body], { in_test: true, peak_bytes: 400 }),
  ];
  return scenario(`app/suite/${name}`, sites, TEST);
}

function run(name, isLater) {
  const scenarios = Array.from({ length: 14 }, (_, index) =>
    one(`parse_${index}`, 100 + (isLater ? 10 * (index + 1) : 0)),
  );
  scenarios.push(one("parse", 100), one("stress", 90_000), one("unchanged_on_failed_input", 5));
  // A check records no lines for a test that did not change.
  scenarios.push({ ...one("quiet", 700), sites: [], frames: [] });
  // This test's boxes rise, and a type that it had has gone.
  const old = site("vec", "Vec<Old>", 4, [own("app::old", "src/old.rs", 1)]);
  scenarios.push(
    scenario(
      "app/suite/moved",
      [site("box", "Expr", isLater ? 60 : 6, [parse]), ...(isLater ? [] : [old])],
      TEST,
    ),
  );
  const error = { error: "exited with code 101", last_lines: PRINTED };
  scenarios.push(
    isLater ? scenario("app/suite/broken", [], { ...TEST, ...error }) : one("broken", 1),
  );
  if (isLater) scenarios.push(one("added", 33));
  report(name, { scenarios, selection: { source: "tests" } });
}

run("before", false);
run("after", true);
boxscore(2, "compare", "before.json", "after.json", "--out", "failed");

const PAGE = "failed/index.html";
const names = async (page) => (await page.texts("#scenarios a")).map((name) => name.slice(10));

/** Goes to an address, as Back does, and waits until the page has been drawn for it. */
async function show(page, hash) {
  await page.evaluate((wanted) => {
    document.activeElement.blur();
    location.hash = wanted;
  }, hash);
  await page.waitForFunction(() => document.activeElement !== document.body);
}

/** Runs in the page. For each table, each row's name and exact figures, by column. */
function readFigures() {
  const figure = (words) => Number(words.match(/-?[\d,.]+/)?.[0].replaceAll(",", "") ?? 0);
  const tables = {};
  for (const table of document.querySelectorAll("#app table")) {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    const read = (row) => ({
      name: row.cells[0].textContent,
      isTotal: row.matches(".total"),
      isOpen: row.nextElementSibling?.matches(".detail"),
      figures: [...row.cells].slice(1, 6).map((cell) => figure(cell.title || cell.textContent)),
      change: titles.at(-1).startsWith("Change") ? figure(row.lastChild.textContent) : 0,
    });
    tables[table.id] = [...table.tBodies[0].rows]
      .filter((row) => !row.matches(".detail"))
      .map(read);
  }
  const tiles = [...document.querySelectorAll(".tile")].map((tile) =>
    figure(tile.lastChild.textContent),
  );
  const status = document.querySelector(".status")?.textContent;
  return { tables, tiles, flame: status && figure(status) };
}

const sum = (rows) =>
  [0, 1, 2, 3, 4].map((at) => rows.reduce((all, row) => all + row.figures[at], 0));
const change = (rows) => rows.reduce((all, row) => all + row.change, 0);

test("every total is the sum of its rows, under each filter", () =>
  visit(PAGE, {}, async (page) => {
    const groupings = ["line", "innermost", "type", "function", "crate"];
    const filters = [
      "code=product",
      "code=tests",
      "code=all",
      "boxes=1",
      "q=s",
      "code=all&boxes=1&q=e",
    ];
    const scopes = [
      "#?find=-added",
      "#?find=-stress",
      "#?find=worse",
      "#?finding=1",
      "#s/app/suite/parse_3?",
    ];
    for (const [index, scope] of scopes.entries()) {
      for (const [turn, filter] of filters.entries()) {
        const hash = `${scope}&${filter}&group=${groupings[(index + turn) % 5]}&row=*`;
        await show(page, hash);
        const { tables, tiles, flame } = await page.evaluate(readFigures);
        const rows = tables.rows.filter((row) => !row.isTotal);
        const [found, ...others] = tables.rows.filter((row) => row.isTotal);
        assert.deepEqual([found.figures, found.change], [sum(rows), change(rows)], hash);
        assert.deepEqual(sum([found, ...others.slice(0, -1)]), tiles, hash);
        assert.deepEqual((others.at(-1) ?? found).figures, tiles, hash);
        if (!filter.includes("q=")) assert.equal(flame, found.figures[0], hash);

        const open = rows.find((row) => row.isOpen);
        for (const id of ["within", "lines", "reach"]) {
          // A longer table has more pages.
          if (tables[id]?.length < 6) assert.deepEqual(sum(tables[id]), open.figures, hash);
        }
        if (scope.startsWith("#s/")) continue;
        const [listed, all] = [tables.scenarios.slice(0, -1), tables.scenarios.at(-1)];
        assert.deepEqual([sum(listed), change(listed)], [tiles, all.change], hash);
        assert.deepEqual(all.figures, tiles, hash);
      }
    }
  }));

test("the product's change is the verdict's, and the rows say what they leave out", () =>
  visit(PAGE, {}, async (page) => {
    assert.match(await page.text("#totals"), /allocations \(\+1,100,/);
    assert.equal(await page.text('[id^="code-"][aria-pressed="true"]'), "Product");
    assert.equal(await page.text("#change b"), "+1,100 allocations");
    await page.press("#group-type");
    assert.equal(await page.cellUnder("#rows .total", "Change"), "+1,100");
    assert.deepEqual(
      (await page.cells("#rows tbody tr")).map((row) => row.slice(0, 2)),
      [
        ["Box<Expr>", "92,648"],
        ["String", "360"],
        ["Vec<Old> gone", "0"],
        ["All 3", "93,008"],
        ["Left out: test code", "900"],
        ["In 1 test whose lines were not recorded", "770"],
        ["In all", "94,678"],
      ],
    );
    assert.equal(await page.$("#boxed"), null);
  }));

test("a cause has its total, and leads to a list that sorts by change", () =>
  visit(PAGE, {}, async (page) => {
    assert.match(await page.text(".card .total"), /^In all: \+1,104 allocations, .* in 15 tests$/);
    await page.followLink(".card:has(.total) li:last-child a");
    assert.deepEqual((await names(page)).slice(0, 2), ["parse_13", "parse_12"]);
    assert.equal(await page.cellUnder("#scenarios tbody tr", "Change: allocations"), "+140");
    await page.press("#scenarios th:last-child button");
    assert.equal((await names(page))[0], "parse_0");
  }));

test("a test that failed has its last lines, as text", async () => {
  for (const file of [PAGE, "after/index.html"]) {
    await visit(file, { hash: "#s/app/suite/broken" }, async (page) => {
      assert.deepEqual(await page.texts(".card .printed, #explorer .printed"), [PRINTED, PRINTED]);
      assert.equal(await page.$("img"), null);
    });
  }
});

test("the filter knows statuses, and puts a test's exact name first", () =>
  visit(PAGE, {}, async (page) => {
    await show(page, "#?find=unchanged");
    assert.deepEqual(await names(page), ["parse", "stress", "unchanged_on_failed_input", "quiet"]);
    await show(page, "#?find=failed+-worse");
    assert.deepEqual(await names(page), ["broken"]);
    await show(page, "#?find=failed");
    assert.equal((await names(page)).length, 16);
    await show(page, "#?find=parse");
    assert.equal((await names(page))[0], "parse");
  }));

test("the filter narrows the sum, which can leave out a stress test", () =>
  visit("before/index.html", {}, async (page) => {
    assert.equal(await page.cellUnder("#rows tbody tr", "Allocations"), "91,872");
    await page.type("#sum-find", "-stress");
    await page.waitForFunction(() =>
      document.querySelector("#opened").textContent.includes("19 of 20"),
    );
    assert.equal(await page.cellUnder("#rows tbody tr", "Allocations"), "1,852");
    assert.equal(await page.cellUnder("#rows tbody tr", "Reached by"), "18");
    assert.equal(await page.evaluate(() => document.activeElement.id), "sum-find");
    await page.press("#sum-all");
    assert.equal(await page.text("#opened"), "The sum of 20 tests");
  }));

test("a test's change is in totals", () =>
  visit(PAGE, { hash: "#s/app/suite/parse_3" }, async (page) => {
    const [allocations] = await page.cells("#explorer .card tbody tr");
    assert.deepEqual(allocations.slice(0, 3), ["Allocations", "170", "210"]);
  }));

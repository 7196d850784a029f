// The page of hundreds of tests: their sum, their list, and the links between them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { own, report, scenario, site, TEST } from "./made-up.js";
import { boxscore, visit } from "./setup.js";

const TESTS = 649;
const parse = own("app::parse", "src/parse.rs", 10, { loop_line: 8 });
const word = own("app::word", "src/lex.rs", 5);
const list = own("app::list", "src/list.rs", 30);
const serde = {
  function: "alloc::vec::Vec::deserialize",
  file: "serde-1.0.228/src/de/impls.rs",
  line: 9,
};

/** Every test makes words, every second one boxes, and the first has much that no other has. */
function sitesOf(index, extra) {
  const body = own(`suite::test_${index}`, "tests/suite.rs", 100 + index);
  const facts = {
    freed_at: { file: "src/drop.rs", line: 3, share: 1 },
    same_content: 1,
    spare_bytes: 80,
  };
  const sites = [
    site("string", "String", 20 + extra, [word, parse, body], facts),
    site("vec", "Vec<Case>", 50, [body], { in_test: true }),
  ];
  if (index % 2 === 0) sites.push(site("box", "Expr", 3, [parse, body]));
  if (index > 0) return sites;
  return [
    ...sites,
    site("box", "Expr", 7, [own("app::negate", "src/parse.rs", 77), body]),
    site("vec", "Vec<u8>", 4, [serde, own("app::load", "src/load.rs", 2), body]),
    site("string", "String", 2, [own("app::rare", "src/rare.rs", 1), body]),
    site("string", "String", 1, [own("app::rare", "src/rare.rs", 2), body], {
      bytes: 1,
      size_range: [1, 1],
    }),
    ...Array.from({ length: 22 }, (_, type) =>
      site("vec", `Vec<T${type}>`, 100 + type, [list, body]),
    ),
    ...Array.from({ length: 40 }, (_, line) =>
      site("string", "String", 5, [own("app::filler", "src/filler.rs", line + 1), body]),
    ),
  ];
}

function run(name, extra) {
  const scenarios = Array.from({ length: TESTS }, (_, index) =>
    scenario(`app/suite/test_${index}`, sitesOf(index, index < 625 ? extra : 0), TEST),
  );
  const invocation = { command: "cargo boxscore run --tests", time: "2027-01-02T03:04:05Z" };
  report(name, { scenarios, selection: { source: "tests" }, invocation });
}

run("before", 0);
run("after", 1);
boxscore(1, "compare", "before.json", "after.json", "--out", "failed");

const PAGE = "before/index.html";
const ROWS = "#rows > tbody > tr";
const OPEN_ROW = '#rows [aria-expanded="true"]';

test("it leads with lines summed over all tests, and how many reach each", () =>
  visit(PAGE, {}, async (page) => {
    assert.deepEqual(await page.texts("#app h2"), ["The sum of 649 tests", "Each test"]);
    const [words, , boxes] = await page.cells(ROWS);
    assert.deepEqual(words, [
      "String src/lex.rs:5 in word",
      "12,980",
      "104 kB",
      "0",
      "0",
      "51.9 kB",
      "649",
    ]);
    assert.deepEqual([boxes[1], boxes[6]], ["975", "325"]);
    // The tests' own functions would split it 649 ways.
    await page.focus('.flame [aria-label^="app::parse"]');
    assert.match(await page.text(".status"), /^app::parse: 13,955 allocations/);

    await page.press("#row-2");
    assert.match(await page.text(".detail"), /1 to 6 of 325/);
    await page.followLink("#reach-1");
    assert.equal(await page.text("#opened"), "app/suite/test_2");
    assert.equal(await page.text(OPEN_ROW), "Box<Expr> src/parse.rs:10 in parse");
    await page.followLink("#to-sum");
    assert.equal(await page.text("#opened"), "The sum of 649 tests");
  }));

test("test code is set apart from the product's", () =>
  visit(PAGE, {}, async (page) => {
    assert.doesNotMatch(await page.text("#rows, .flame"), /Vec<Case>/);
    await page.press("#code-tests");
    await page.press("#group-type");
    assert.deepEqual(
      (await page.cells(ROWS)).map((row) => row.slice(0, 2)),
      [
        ["Vec<Case>", "32,450"],
        ["All 1", "32,450"],
        ["Left out: the product", "16,600"],
        ["In all", "49,050"],
      ],
    );
    await page.press("#code-all");
    assert.equal((await page.cells(ROWS)).at(-1)[1], await page.text(".tile:first-child strong"));
  }));

test("it says which types are boxed, where, and how often", () =>
  visit(PAGE, {}, async (page) => {
    assert.equal(
      await page.text("#boxed li"),
      "Box<Expr> 982 times975 at src/parse.rs:10, the rest on 1 other line",
    );
    await page.followLink("#boxed li a");
    assert.deepEqual(await page.rowNames(), ["Box<Expr>"]);
    assert.deepEqual(
      (await page.cells("#lines tbody tr")).map((row) => row.slice(0, 2)),
      [
        ["src/parse.rs:10 in parse", "975"],
        ["src/parse.rs:77 in negate", "7"],
      ],
    );
  }));

test("a line has one row, which opens to its types", () =>
  visit(PAGE, {}, async (page) => {
    assert.deepEqual((await page.cells(ROWS))[1].slice(0, 2), [
      "Vec<T21> and 21 other types src/list.rs:30 in list",
      "2,431",
    ]);
    await page.press("#row-1");
    assert.deepEqual((await page.cells("#within tbody tr"))[0].slice(0, 2), ["Vec<T21>", "121"]);
    assert.match(await page.text(".detail"), /1 to 6 of 22/);
  }));

test("a crate's impl for a type of std's is that crate's", () =>
  visit(PAGE, {}, async (page) => {
    await page.press("#group-crate");
    assert.deepEqual(await page.rowNames(), ["app", "serde"]);
  }));

test("an open row has its facts", () =>
  visit(PAGE, {}, async (page) => {
    await page.press("#row-0");
    assert.match(await page.text(".phrases li"), /src\/drop.rs:3/);
    assert.match(await page.text("#exact"), /^12,980 allocations, 103,840 bytes/);
  }));

test("a boxed type leads to its row, in the whole sum, and keeps the theme", () =>
  visit(PAGE, { hash: "#?theme=dark&find=test_1" }, async (page) => {
    await page.followLink("#boxed li a");
    assert.match(await page.text(OPEN_ROW), /^Box<Expr>/);
    assert.ok(await page.isInView(OPEN_ROW));
    assert.equal(await page.theme(), "dark");
    assert.equal(await page.$eval("#find", (input) => input.value), "");
  }));

test("a shared link shows its row, on whichever page that is", () =>
  visit(PAGE, { hash: "#?theme=dark&row=src/rare.rs:2" }, async (page) => {
    assert.ok(await page.isInView(OPEN_ROW));
    assert.match(await page.text(".detail"), / 1 byte each/);
    assert.equal(await page.theme(), "dark");
    await page.press(OPEN_ROW);
    assert.equal(await page.focused(), "String src/rare.rs:2 in rare");
  }));

test("the list's filter finds every test that has a type or a file", () =>
  visit(PAGE, {}, async (page) => {
    await page.type("#find", "box<expr>");
    assert.match(await page.text("#app > section"), /1 to 20 of 325/);
    await page.type("#find", " load.rs");
    assert.deepEqual(await page.texts("#scenarios a"), ["app/suite/test_0"]);
  }));

test("Next and Back keep the focus, and keep it in view", () =>
  visit(PAGE, {}, async (page) => {
    await page.focus("#page-Next");
    for (let turn = 0; turn < 4; turn++) await page.keyboard.press("Enter");
    assert.match(await page.text("#explorer"), /46 to 47 of 47/);
    assert.equal(await page.focused(), "Next");
    assert.ok(await page.isInView(":focus"));

    await page.followLink("#scenario-19");
    const name = await page.text("#opened");
    assert.ok(await page.isInView("#opened"));
    await page.evaluate(() => history.back());
    await page.waitForSelector("#scenario-19:focus");
    assert.equal(await page.focused(), name);
    assert.ok(await page.isInView(":focus"));
  }));

test("a failed check lists before, after and the cause for all of them", () =>
  visit("failed/index.html", { hash: "#?find=test_64" }, async (page) => {
    assert.equal(
      await page.text(".card .total"),
      "In all: +625 allocations, +5,000 bytes, in 625 tests",
    );
    assert.match(await page.text(".card li:last-child a"), /^and 614 more[^\n]*$/);
    await page.followLink(".card li:last-child a");
    assert.ok(await page.isInView("#listed"));
    assert.match(await page.text("#app > section"), /1 to 20 of 625/);
    await page.press("#list-Last");
    const rows = await page.texts("#scenarios tbody tr:not(.total)");
    assert.equal(rows.length, 5);
    for (const row of rows)
      assert.match(row, /7\d -> 7\d allocations.*src\/lex.rs:5 in word: String: \+1 allocation/);
    await page.press("#finding");
    assert.match(await page.text("#app > section"), /1 to 20 of 649/);
  }));

test("the verdict leads to the row at fault, and the sum has the whole change", () =>
  visit("failed/index.html", {}, async (page) => {
    await page.press("#group-function");
    assert.equal((await page.cells(ROWS))[0].at(-1), "+625");
    await page.followLink(".card li a");
    assert.equal(await page.text(OPEN_ROW), "String src/lex.rs:5 in word");
    assert.ok(await page.isInView(OPEN_ROW));
  }));

test("the title names the run, and what is live at the end has one name", () =>
  visit(PAGE, { hash: "#s/app/suite/test_0?by=bytes&row=src/rare.rs:2" }, async (page) => {
    assert.equal(await page.title(), "boxscore: 649 tests of app, 2027-01-02 03:04:05 UTC");
    const all = await page.$eval("main", (main) => main.innerText);
    assert.match(all, /Still live/);
    assert.doesNotMatch(all, /leak|\b1 bytes|\b1 allocations/i);
  }));

test("at phone width an open row of the sum fits", () =>
  visit(PAGE, { width: 360, hash: "#?row=src/rare.rs:1" }, async (page) => {
    assert.ok(await page.isInView(OPEN_ROW));
    assert.ok(await page.fits());
  }));

test("a shared link opens at what it names, with its title in view", async () => {
  const titles = {
    "#s/app/suite/test_0": "#opened",
    "#s/app/suite/test_2?row=*": "#opened",
    // This row is too far down for the heading to fit as well.
    "#s/app/suite/test_0?row=src/filler.rs:12": "#whose",
    "#?find=test_1": "#listed",
    "#?boxes=1": "#opened",
    "#?mark=word": "#flame",
    "#s/app/suite/test_0?zoom=0": "#flame",
  };
  for (const [hash, title] of Object.entries(titles)) {
    await visit(PAGE, { hash, height: 700 }, async (page) => {
      assert.ok(await page.isInView(title), hash);
      assert.ok(await page.isInView(":focus"), hash);
      if (hash.includes("row=")) assert.ok(await page.isInView(OPEN_ROW), hash);
    });
  }
});

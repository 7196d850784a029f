// The page of `cargo boxscore history`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { work } from "./browser.js";
import { boxscore, visit, write } from "./setup.js";

const git = (...words) =>
  execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...words], {
    cwd: work,
  });

function commit(subject, allocsOf) {
  const entries = Array.from({ length: 625 }, (_, index) => {
    const site = `{ allocs = ${allocsOf(index)}, bytes = 0, kind = "box", type = "u64", in = "work" }`;
    return `[scenarios.any.test_${index}]\nallocs = ${allocsOf(index)}\nsites = [${site}]\n`;
  });
  write("boxscore.baseline", `format = 1\n${entries.join("")}`);
  git("add", "boxscore.baseline");
  git("commit", "--message", subject);
}

git("init", "--quiet");
commit("Start", () => 1);
commit("Box <img src=x> everywhere", (index) => 2 + index);
commit("Mend one", (index) => (index === 300 ? 1 : 2 + index));
boxscore(0, "history", "--out", "history");

function commitOne(subject, { peak, strings, note = "" }) {
  const sites = [
    `{ allocs = ${10 * strings}, bytes = 0, kind = "box", type = "u64", in = "work" }`,
    `{ allocs = ${strings}, bytes = 0, kind = "string", type = "String", in = "label" }`,
  ];
  const entry = `allocs = ${11 * strings}\npeak = ${peak}\nsites = [${sites}]`;
  write("small.baseline", `${note}\nformat = 1\n[scenarios.any.one]\n${entry}\n`);
  git("add", "small.baseline");
  git("commit", "--message", subject);
}

commitOne("Begin", { peak: 100, strings: 1 });
commitOne("Hold more", { peak: 900, strings: 1 });
commitOne("Add a note", { peak: 900, strings: 1, note: "# A note." });
commitOne("Two causes", { peak: 900, strings: 2 });
boxscore(0, "history", "--baseline", "small.baseline", "--out", "small");

const visible = (page, selector) =>
  page.$$eval(selector, (all) =>
    all.filter((one) => one.checkVisibility()).map((one) => one.textContent),
  );

test("history is by commit, largest first, with a filter", () =>
  visit("history/index.html", { width: 390, ready: "#filter:not([hidden])" }, async (page) => {
    const subjects = (await page.texts(".card h2")).map((heading) => heading.slice(11));
    assert.deepEqual(subjects, ["Box <img src=x> everywhere", "Mend one", "Start"]);
    const lines = await visible(page, "li");
    assert.match(lines[0], /^test_624 1 -> 626 allocations.*in work: Box<u64>$/);
    assert.equal(lines.length, 8 + 1 + 8);
    assert.ok(await page.fits());

    await page.type("#filter", "test_300");
    assert.deepEqual(await visible(page, "li b"), ["test_300", "test_300", "test_300"]);
    await page.type("#filter", " mend");
    assert.match((await visible(page, ".card")).join("\n"), /^\w+ Mend one-301 allocations[^\n]*$/);
  }));

test("every commit is shown, whatever it changed, and any of its causes finds it", () =>
  visit("small/index.html", { ready: "#filter:not([hidden])" }, async (page) => {
    const cards = async () => (await visible(page, ".card")).join("\n");
    assert.match(await cards(), /Hold more\+800 bytes at the peak in 1 scenario/);
    assert.match(await cards(), /Add a noteNo figure changed/);
    await page.type("#filter", "label");
    assert.match(await cards(), /^\w+ Two causes[^\n]*$/);
    assert.deepEqual(await visible(page, "li b"), ["one"]);
  }));

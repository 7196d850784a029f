// The section that shows one scenario, or the sum of all scenarios. Its table, callers and flame
// graph all use the one measure that the user has chosen, such as bytes.

import { linkTo } from "page/address";
import { brief, count, exact, isSize, number } from "page/amounts";
import { isInDependency, report } from "page/data";
import { choice, controls, make, muted, part, search, toggle } from "page/dom";
import { flameGraph } from "page/flame";
import { totalOf } from "page/grouping";
import { rowTable } from "page/rows";
import { Sites } from "page/sites";
import { timelineChart } from "page/timeline";
import { CLOSED, view } from "page/view";

/** @import { Details, Figures, Origin } from "page/data" */

const PARTS = { steady: "Counted", first: "First call", foreign: "C code and std's start-up" };
const CODE = { product: "Product", tests: "Tests", all: "Both" };
const GROUPINGS = {
  line: "Line",
  ...(report.origins.some(isInDependency) && { innermost: "Line in a dependency" }),
  type: "Type",
  function: "Function",
  crate: "Crate",
};

/** Of the scenario indexes in `among` (by default, all), those whose scenario finished. */
export const finished = (among = [...report.scenarios.keys()]) =>
  among.filter((at) => report.scenarios[at].figures !== null);

/** @param {number[]} [some] The scenarios that a filter has left. */
export function sumTitle(some) {
  const all = count(finished().length, ...report.nouns);
  return `The sum of ${some ? `${number(some.length)} of ` : ""}${all}${report.sumEnding}`;
}

/**
 * @param {Details} details
 * @param {number} index
 */
export function oneScenario(details, index) {
  const isAlone = report.scenarios.length === 1;
  // With only one scenario, the top of the page already has its name, so the heading is hidden.
  const className = isAlone ? "unseen" : "";
  const heading = make(
    "h2",
    { id: "opened", tabIndex: -1, className },
    report.scenarios[index].name,
  );
  const wayBack =
    !isAlone && part(() => [make("a", { id: "to-sum", href: linkTo("") }, sumTitle())]);
  const body = explorer(details, [index], false);
  return make("section", { id: "explorer" }, heading, wayBack, ...body);
}

/**
 * @param {Details} details
 * @param {number[]} chosen The indexes of the scenarios that `details` covers.
 * @param {boolean} isSum
 */
export function explorer(details, chosen, isSum) {
  const scenarios = chosen.map((at) => report.scenarios[at]);
  // Tiles show the totals in large type. A benchmark or a suite's scenario needs none, since its
  // overview has a table of its figures.
  const hasTiles = isSum || (scenarios[0].figures !== null && report.runsOnce);
  const hasSites = Object.values(details.parts).some(({ origin }) => origin.length > 0);
  const chart =
    details.series !== null && make("figure", { innerHTML: report.charts[details.series] ?? "" });
  return [
    hasTiles && tiles(totalOf(scenarios), isSum),
    details.timeline && timelineChart(details.timeline),
    make("div", { innerHTML: details.overview }),
    chart && make("div", { className: "charts" }, chart),
    (hasSites || details.parts.before) && siteViews(details, chosen, isSum),
  ];
}

/**
 * @param {Figures} figures
 * @param {boolean} isSum Whether these add up several scenarios, and so their peaks too.
 */
function tiles(figures, isSum) {
  const all = report.measures.map(({ key, title }) =>
    make(
      "div",
      { className: "tile" },
      muted(isSum && key === "peak" ? "At their peaks" : title),
      make("strong", {}, brief(key, figures[key])),
      key === "time" && muted("of the run's CPU time"),
      isSize(key) && figures[key] >= 1000 && muted(exact("bytes", figures[key])),
    ),
  );
  return make("div", { className: "tiles" }, ...all);
}

/**
 * The table and the flame graph, with their controls.
 * @param {Details} details
 * @param {number[]} chosen
 * @param {boolean} isSum
 */
function siteViews(details, chosen, isSum) {
  const parts = Object.entries(PARTS).filter(([name]) => details.parts[name]);
  const sitesOf = parts.map(([name]) => new Sites(details.parts[name]));
  const [steady] = sitesOf;
  const earlier = details.parts.before && new Sites(details.parts.before);
  const scenarios = chosen.map((at) => report.scenarios[at]);
  const lacking = scenarios.filter(({ hasSites }) => !hasSites).length;
  const unrecorded = `In ${count(lacking, ...report.nouns)} whose lines were not recorded`;

  const origins = [...steady.origins.keys()].map((index) => report.origins[index]);
  const hasTests = origins.some(({ inTest }) => inTest);
  // A single scenario shows test code too by default, so that its rows add up to its figures.
  const usualCode = isSum && origins.some(({ inTest }) => !inTest) ? "product" : "all";
  const views = part(() => {
    const code = hasTests ? view.code || usualCode : "all";
    const isWanted = filter(code, Boolean(view.boxes));
    const all = sitesOf[parts.findIndex(([name]) => name === view.part)] ?? steady;
    const sites = all.only(isWanted);
    const before = all === steady && earlier ? earlier.only(isWanted) : null;
    const recorded = totalOf(all.rows("crate"));
    const otherCode = code !== "all" && (code === "tests" ? "the product" : "test code");
    const filtered = [otherCode, view.boxes && "all but boxes"].filter(Boolean).join(", and ");
    const whole = {
      figures: all === steady ? totalOf(scenarios) : recorded,
      recorded,
      unrecorded: lacking ? unrecorded : "On no line",
      filtered: `Left out: ${filtered}`,
      summed: isSum && all === steady ? new Set(chosen) : null,
    };
    return [part(() => rowTable(sites, before, whole)), flameGraph(sites, before)];
  });

  const measures = report.measures.map(({ key, title }) => [key, title]);
  // This bar stays in view as the page scrolls, so it names the scenario that the rows belong to.
  const bar = controls(
    choice("Measure", "by", measures, { sort: "", page: "0", callers: "0" }),
    !isSum && report.scenarios.length > 1 && make("b", { id: "whose" }, scenarios[0].name),
  );
  bar.classList.add("measures");
  const resets = { ...CLOSED, zoom: "", page: "0" };
  const choices = controls(
    choice("Group by", "group", Object.entries(GROUPINGS), { ...CLOSED, page: "0" }),
    parts.length > 1 && choice("Sites", "part", parts, resets),
    hasTests && choice("Code", "code", Object.entries(CODE), resets, usualCode),
    toggle("Only boxes", "boxes", resets),
    toggle("Unfold std", "std", { via: "", zoom: "" }),
    search("Search the rows", "q", { page: "0" }),
  );
  return make("div", {}, bar, choices, views);
}

/** @type {(code: string, onlyBoxes: boolean) => (origin: Origin) => boolean} */
function filter(code, onlyBoxes) {
  // A baseline's sites are not marked as test code, so they are recognised by their function.
  const inTests = report.origins.filter(({ inTest }) => inTest);
  const testFunctions = new Set(inTests.map(({ keys }) => keys.function));
  return ({ inTest, isBox, file, keys }) => {
    const isOfTests = inTest || (file === null && testFunctions.has(keys.function));
    return (isBox || !onlyBoxes) && (code === "all" || isOfTests === (code === "tests"));
  };
}

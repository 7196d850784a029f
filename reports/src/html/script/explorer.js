// One scenario, or the sum of all. One choice of measure drives its table, callers and flame graph.

import { brief, exact, isSize } from "page/amounts";
import { MEASURES } from "page/data";
import {
  choice,
  controls,
  count,
  group,
  link,
  make,
  muted,
  part,
  rebuilt,
  search,
  toggle,
} from "page/dom";
import { flameGraph } from "page/flame";
import { totalOf } from "page/grouping";
import { rowTable } from "page/rows";
import { Sites } from "page/sites";
import { timelineChart } from "page/timeline";
import { CLOSED, linkTo } from "page/view";

/** @import { Details, Figures, Origin, Report } from "page/data" */
/** @import { View } from "page/view" */

const PARTS = { steady: "Counted", first: "First call", foreign: "C code" };
const GROUPINGS = [
  ["line", "Line"],
  ["innermost", "Line in a dependency"],
  ["type", "Type"],
  ["function", "Function"],
  ["crate", "Crate"],
];
const CODE = [
  ["product", "Product"],
  ["tests", "Tests"],
  ["all", "Both"],
];

/**
 * @param {Report} report
 * @param {Details} details
 * @param {number} index
 */
export function oneScenario(report, details, index) {
  const wayBack = part(["theme", "by", "group", "boxes"], (view) => [
    link("to-sum", linkTo("", view), report.sumTitle),
  ]);
  const isAlone = report.scenarios.length === 1;
  // The top of the page has already named a scenario that is alone.
  const className = isAlone ? "unseen" : "";
  return group(
    make("section", { id: "explorer" }),
    make("h2", { id: "opened", tabIndex: -1, className }, report.scenarios[index].name),
    !isAlone && wayBack,
    explorer(report, details, [index], false),
  );
}

/**
 * @param {Report} report
 * @param {Details} details
 * @param {number[]} chosen The scenarios that the details are of.
 * @param {boolean} isSum
 */
export function explorer(report, details, chosen, isSum) {
  const scenarios = chosen.map((at) => report.scenarios[at]);
  const hasTiles = isSum || (scenarios[0].figures !== null && !scenarios[0].hasCalls);
  const chart =
    details.series !== null && make("figure", { innerHTML: report.charts[details.series] ?? "" });
  return group(
    make("div", {}),
    hasTiles && tiles(totalOf(scenarios), isSum),
    details.timeline && timelineChart(report, details.timeline),
    make("div", { innerHTML: details.overview }),
    chart && make("div", { className: "charts" }, chart),
    siteViews(report, details, chosen, isSum),
  );
}

/**
 * @param {Figures} figures
 * @param {boolean} isSum Its peaks are added up too, as if they all came at once.
 */
function tiles(figures, isSum) {
  const tile = (/** @type {(typeof MEASURES)[number]} */ { key, title }) =>
    make(
      "div",
      { className: "tile" },
      muted(isSum && key === "peak" ? "At their peaks" : title),
      make("strong", {}, brief(key, figures[key])),
      key === "time" && muted("of the run's CPU time"),
      isSize(key) && figures[key] >= 1000 && muted(exact("bytes", figures[key])),
    );
  return make("div", { className: "tiles" }, ...MEASURES.map(tile));
}

/**
 * @param {Report} report
 * @param {Details} details
 * @param {number[]} chosen
 * @param {boolean} isSum
 */
function siteViews(report, details, chosen, isSum) {
  const parts = Object.entries(PARTS).filter(([name]) => name === "steady" || details.parts[name]);
  if (Object.keys(details.parts).length === 0 && !details.before) return null;
  const sitesOf = new Map(parts.map(([name]) => [name, new Sites(report, details.parts[name])]));
  const steady = sitesOf.get("steady") ?? new Sites(report);
  const earlier = details.before && new Sites(report, details.before);
  const scenarios = chosen.map((at) => report.scenarios[at]);
  const lacking = scenarios.filter(({ hasSites }) => !hasSites).length;
  const unrecorded = lacking
    ? `In ${count(lacking, report.nouns)} whose lines were not recorded`
    : "On no line";

  const origins = [...steady.origins.keys()].map((index) => report.origins[index]);
  const hasTests = origins.some(({ inTest }) => inTest);
  // One scenario's rows add up to its own figures.
  const usualCode = isSum && origins.some(({ inTest }) => !inTest) ? "product" : "all";
  const views = rebuilt(["part", "code", "boxes"], (view) => {
    const code = hasTests ? view.code || usualCode : "all";
    const isWanted = filter(report, code, view);
    const all = sitesOf.get(view.part) ?? steady;
    const sites = all.only(isWanted);
    const before = all === steady && earlier ? earlier.only(isWanted) : null;
    const recorded = totalOf(all.rows("crate"));
    const otherCode = code !== "all" && (code === "tests" ? "the product" : "test code");
    const filtered = [otherCode, view.boxes && "all but boxes"].filter(Boolean).join(", and ");
    const table = rowTable(sites, before, {
      figures: all === steady ? totalOf(scenarios) : recorded,
      recorded,
      unrecorded,
      filtered: `Left out: ${filtered}`,
      summed: isSum && all === steady ? new Set(chosen) : null,
    });
    return group(make("div", {}), table, flameGraph(sites, before));
  });

  const measures = MEASURES.map(({ key, title }) => [key, title]);
  // This bar stays in view, so it says whose rows these are.
  const hasName = !isSum && report.scenarios.length > 1;
  const bar = controls(
    choice("Measure", "by", measures, { sort: "", page: "0", callers: "0" }),
    hasName && make("b", { id: "whose" }, scenarios[0].name),
  );
  bar.element.classList.add("measures");
  const hasDependencies = report.origins.some(({ dependency }) => dependency !== null);
  const groupings = GROUPINGS.filter(([key]) => key !== "innermost" || hasDependencies);
  const resets = { ...CLOSED, zoom: "", page: "0" };
  return group(
    make("div", {}),
    bar,
    controls(
      choice("Group by", "group", groupings, { ...CLOSED, page: "0" }),
      parts.length > 1 && choice("Sites", "part", parts, resets),
      hasTests && choice("Code", "code", CODE, resets, usualCode),
      toggle("Only boxes", "boxes", resets),
      toggle("Unfold std", "std", { via: "", zoom: "" }),
      search("Search the rows", "q", { page: "0" }),
    ),
    views,
  );
}

/**
 * @param {Report} report
 * @param {string} code
 * @param {View} view
 */
function filter({ origins }, code, { boxes }) {
  // A baseline's site has only its function to show that it is in a test.
  const testFunctions = new Set(origins.filter(({ inTest }) => inTest).map(({ name }) => name));
  return (/** @type {Origin} */ { inTest, isBox, file, name }) => {
    const isOfTests = inTest || (file === null && testFunctions.has(name));
    return (isBox || !boxes) && (code === "all" || isOfTests === (code === "tests"));
  };
}

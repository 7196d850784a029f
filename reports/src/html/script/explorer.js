// One scenario, or the sum of all. One choice of measure drives its table, callers and flame graph.

import { MEASURES } from "page/data";
import { choice, controls, group, link, make, part, rebuilt, search, toggle } from "page/dom";
import { flameGraph } from "page/flame";
import { rowTable } from "page/rows";
import { Sites } from "page/sites";
import { timelineChart } from "page/timeline";
import { CLOSED, linkTo } from "page/view";

/** @import { Details, Origin, Report } from "page/data" */
/** @import { View } from "page/view" */

const PARTS = { steady: "Counted", first: "First call", foreign: "C code" };
const GROUPINGS = [
  ["line", "Line"],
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
 * @param {string | null} name The sum has none.
 */
export function explorer(report, details, name) {
  const chart =
    details.series !== null && make("figure", { innerHTML: report.charts[details.series] ?? "" });
  const wayBack = part(["theme", "by", "group", "boxes"], (view) => [
    link("to-sum", linkTo("", view), report.sumTitle),
  ]);
  return group(
    make("section", { id: "explorer" }),
    make("h2", { id: "opened", tabIndex: -1 }, name ?? report.sumTitle),
    name !== null && report.scenarios.length > 1 && wayBack,
    make("div", { innerHTML: details.overview }),
    chart && make("div", { className: "charts" }, chart),
    siteViews(report, details, name === null),
    details.timeline && timelineChart(report, details.timeline, name === null),
  );
}

/**
 * @param {Report} report
 * @param {Details} details
 * @param {boolean} isSum
 */
function siteViews(report, details, isSum) {
  const parts = Object.entries(PARTS).filter(([name]) => name === "steady" || details.parts[name]);
  if (Object.keys(details.parts).length === 0 && !details.before) return null;
  const sitesOf = new Map(parts.map(([name]) => [name, new Sites(report, details.parts[name])]));
  const steady = sitesOf.get("steady") ?? new Sites(report);
  const earlier = details.before && new Sites(report, details.before);

  const origins = [...steady.origins.keys()].map((index) => report.origins[index]);
  const hasTests = origins.some(({ inTest }) => inTest);
  // One scenario's rows add up to its own figures.
  const usualCode = isSum && origins.some(({ inTest }) => !inTest) ? "product" : "all";
  const views = rebuilt(["part", "code", "boxes"], (view) => {
    const isWanted = filter(report, hasTests ? view.code || usualCode : "all", view);
    const all = sitesOf.get(view.part) ?? steady;
    const sites = all.only(isWanted);
    const before = all === steady && earlier ? earlier.only(isWanted) : null;
    const table = rowTable(sites, before, isSum && all === steady);
    return group(make("div", {}), table, flameGraph(sites, before));
  });

  const measures = MEASURES.map(({ key, title }) => [key, title]);
  const bar = controls(choice("Measure", "by", measures, { sort: "", page: "0", callers: "0" }));
  bar.element.classList.add("measures");
  const resets = { ...CLOSED, zoom: "", page: "0" };
  return group(
    make("div", {}),
    bar,
    controls(
      choice("Group by", "group", GROUPINGS, { ...CLOSED, page: "0" }),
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

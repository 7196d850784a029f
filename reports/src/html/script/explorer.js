// One scenario. One choice of measure drives its table, its callers and its flame graph.

import { MEASURES } from "page/data";
import { choice, controls, group, make } from "page/dom";
import { flameGraph } from "page/flame";
import { rowTable } from "page/rows";
import { Sites } from "page/sites";
import { timelineChart } from "page/timeline";

/** @import { Details, Report } from "page/data" */

const PARTS = { steady: "Counted", first: "First call", foreign: "C code" };

/**
 * @param {Report} report
 * @param {number} index
 * @param {string} partName
 */
export function explorer(report, index, partName) {
  const details = report.details(index);
  const chart =
    details.series !== null && make("figure", { innerHTML: report.charts[details.series] ?? "" });
  return group(
    make("section", { id: "explorer" }),
    make("h2", { tabIndex: -1 }, report.scenarios[index].name),
    make("div", { innerHTML: details.overview }),
    chart && make("div", { className: "charts" }, chart),
    siteViews(report, details, partName),
    details.timeline && timelineChart(report, details.timeline),
  );
}

/**
 * @param {Report} report
 * @param {Details} details
 * @param {string} partName
 */
function siteViews(report, details, partName) {
  const parts = Object.entries(PARTS).filter(([name]) => name === "steady" || details.parts[name]);
  if (Object.keys(details.parts).length === 0 && !details.before) return null;
  const columns = details.parts[Object.hasOwn(PARTS, partName) ? partName : "steady"];
  const sites = columns ? new Sites(report, columns) : Sites.empty(report);
  const before = partName === "steady" && details.before ? new Sites(report, details.before) : null;

  const measures = MEASURES.map(({ key, title }) => [key, title]);
  const bar = controls(choice("Measure", "by", measures, { sort: "", page: "0", callers: "0" }));
  bar.element.classList.add("measures");
  const resets = { via: "", zoom: "", row: "", page: "0" };
  return group(
    make("div", {}),
    bar,
    parts.length > 1 && controls(choice("Sites", "part", parts, resets)),
    rowTable(sites, before),
    flameGraph(sites, before),
  );
}

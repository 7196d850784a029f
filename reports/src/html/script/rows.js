// The table of the lines, types, functions or crates.

import { difference, exact } from "page/amounts";
import { MEASURES, measureOf, originText } from "page/data";
import { detail } from "page/detail";
import { badge, button, code, count, make, matcher, muted, number, part } from "page/dom";
import { byMeasure, isByLine, rowsOf, totalOf, without, zeros } from "page/grouping";
import { reachOf } from "page/reach";
import { byName, figureCell, measureCells, paged, table, totalRow } from "page/table";
import { CLOSED, FIRST_ROW } from "page/view";

/** @import { Figures, Measure } from "page/data" */
/** @import { Row } from "page/grouping" */
/** @import { Sites } from "page/sites" */
/** @import { Column } from "page/table" */
/** @import { Key, View } from "page/view" */

/**
 * What the rows are a part of.
 * @typedef {object} Whole
 * @property {Figures} figures Those of the scenarios.
 * @property {Figures} recorded Those of all their sites, before any is filtered out.
 * @property {string} unrecorded What to call the difference between those two.
 * @property {string} filtered What to call the sites that the filters leave out.
 * @property {Set<number> | null} summed The scenarios, if it is their sum.
 */

const PAGE = 15;
/** @type {Key[]} */
const INPUTS = [
  "by",
  "std",
  "group",
  "q",
  "sort",
  "page",
  "row",
  "within",
  "lines",
  "reach",
  "via",
  "callers",
  "theme",
];

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 * @param {Whole} whole
 */
export function rowTable(sites, before, whole) {
  return part(INPUTS, (view) => draw(sites, before, whole, view));
}

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 * @param {Whole} whole
 * @param {View} view
 */
function draw(sites, before, whole, view) {
  const measure = measureOf(view.by).key;
  const earlier = before?.knows(measure) ? before.rows(view.group) : null;
  // Lines move from run to run, so only types and functions are compared.
  const compared = ["type", "function"].includes(view.group) ? earlier : null;
  const all = withGone(sites.rows(view.group), compared ?? []);
  const reach = whole.summed && reachOf(sites.report, all, whole.summed);
  const found = arrange(searched(sites, all, view), measure, reach, view.sort);
  const total = totalOf(all)[measure];
  const was = new Map(compared?.map((row) => [row.key, row.figures[measure]]));
  const changeCell = (/** @type {Row[]} */ rows) => {
    const change = rows.reduce(
      (sum, row) => sum + row.figures[measure] - (was.get(row.key) ?? 0),
      0,
    );
    return compared && figureCell(difference(measure, change));
  };
  const columns = columnsFor(measure, view.sort);
  if (reach) columns.push(reachColumn(view.sort));
  if (compared) columns.push({ title: "Change" });

  const opened = view.row === FIRST_ROW ? found[0] : found.find(({ key }) => key === view.row);
  const page = view.page || String(Math.floor((opened ? found.indexOf(opened) : 0) / PAGE));
  const [shown, pages] = paged(found, PAGE, "page", { ...view, page });
  const rows = [];
  for (const [index, row] of shown.entries()) {
    const changes = { ...CLOSED, page, row: row === opened ? "" : row.key };
    const opener = button(`row-${index}`, changes, ...nameOf(sites, row, measure));
    opener.className = "plain";
    opener.ariaExpanded = String(row === opened);
    rows.push(
      make(
        "tr",
        {},
        make("td", {}, opener, " ", ...badges(sites, row)),
        ...measureCells(row.figures, measure, total),
        reach && figureCell(reach.get(row) ?? 0),
        changeCell([row]),
      ),
    );
    if (row !== opened) continue;
    const content = detail(sites, row, view, whole.summed);
    rows.push(
      make("tr", { className: "detail" }, make("td", { colSpan: columns.length }, ...content)),
    );
  }
  const title = `All ${number(found.length)}${view.q ? " that match" : ""}`;
  rows.push(totalRow(title, totalOf(found), reach && make("td", {}), changeCell(found)));
  for (const [name, figures] of leftOut(totalOf(found), totalOf(all), whole)) {
    rows.push(totalRow(name, figures, reach && make("td", {}), compared && make("td", {})));
  }
  const change = earlier && changeInAll(measure, total - totalOf(earlier)[measure], !compared);
  return [change, table("rows", columns, rows), pages];
}

/**
 * The rows of now, and an empty one for each earlier row that has gone.
 * @param {Row[]} rows
 * @param {Row[]} earlier
 */
function withGone(rows, earlier) {
  const keys = new Set(rows.map(({ key }) => key));
  const gone = earlier.filter(({ key }) => !keys.has(key));
  return [...rows, ...gone.map((row) => ({ ...row, origins: new Map(), figures: zeros() }))];
}

/**
 * @param {Measure} measure
 * @param {number} change
 * @param {boolean} lacksColumn
 */
function changeInAll(measure, change, lacksColumn) {
  const text = (change > 5e-7 ? "+" : "") + exact(measure, Math.abs(change) < 5e-7 ? 0 : change);
  const hint = lacksColumn && muted(" Group by type or function to see each row's part.");
  return make("p", { id: "change" }, "Change in these rows: ", make("b", {}, text), ".", hint);
}

/**
 * The rows that lead from the sum of the table to the figures above it. There are none if those
 * are the same.
 * @param {Figures} found
 * @param {Figures} unsearched
 * @param {Whole} whole
 * @returns {[string, Figures][]}
 */
function leftOut(found, unsearched, { figures, recorded, unrecorded, filtered }) {
  /** @type {[string, Figures][]} */
  const parts = [
    ["Left out by the search", without(unsearched, found)],
    [filtered, without(recorded, unsearched)],
    [unrecorded, without(figures, recorded)],
  ];
  // Adding up means leaves a little noise.
  const isSome = (/** @type {Figures} */ rest) =>
    MEASURES.some(({ key }) => Math.abs(rest[key]) > 1e-3);
  const some = parts.filter(([, rest]) => isSome(rest));
  return some.length > 0 ? [...some, ["In all", figures]] : [];
}

/**
 * A line is also found by any of its types, and by the word `growing`.
 * @param {Sites} sites
 * @param {Row[]} rows
 * @param {View} view
 */
function searched({ report }, rows, { q, group: grouping }) {
  if (!q) return rows;
  const matches = matcher(q);
  if (!isByLine(grouping)) return rows.filter(({ key }) => matches(key));
  return rows.filter(({ key, origins }) => {
    const all = [...origins.keys()].map((index) => report.origins[index]);
    const texts = all.map((origin) => originText(origin) + (origin.isGrowing ? " growing" : ""));
    return matches([key, ...texts].join(" "));
  });
}

/**
 * @param {Row[]} rows
 * @param {Measure} measure
 * @param {Map<Row, number> | null} reach
 * @param {string} sort
 */
function arrange(rows, measure, reach, sort) {
  if (sort === "name") return rows.toSorted((a, b) => byName(a.key, b.key));
  const sorted = rows.toSorted(byMeasure(measure));
  if (sort === "reach" && reach) sorted.sort((a, b) => (reach.get(b) ?? 0) - (reach.get(a) ?? 0));
  return sort === "least" ? sorted.toReversed() : sorted;
}

/**
 * @param {string} sort
 * @returns {Column}
 */
function reachColumn(sort) {
  const sorted = sort === "reach" ? "descending" : null;
  return { title: "Reached by", sorted, onSort: { sort: "reach", page: "0" } };
}

/**
 * Choosing a column chooses the measure for the whole page.
 * @param {Measure} measure
 * @param {string} sort
 * @returns {Column[]}
 */
function columnsFor(measure, sort) {
  /** @type {Column[]} */
  const columns = [
    {
      title: "Name",
      sorted: sort === "name" ? "ascending" : null,
      onSort: { sort: "name", page: "0" },
    },
  ];
  for (const { key, title } of MEASURES) {
    const isSorted = key === measure && ["", "least"].includes(sort);
    const direction = sort === "least" ? "ascending" : "descending";
    const next = isSorted && sort === "" ? "least" : "";
    columns.push({
      title,
      sorted: isSorted ? direction : null,
      onSort: { by: key, sort: next, page: "0" },
    });
  }
  return columns;
}

/**
 * A line is named after the type that has most of the measure.
 * @param {Sites} sites
 * @param {Row} row
 * @param {Measure} measure
 */
function nameOf({ report }, { key, place, origins }, measure) {
  if (!place) return [code(key)];
  const [first, ...others] = rowsOf(report, origins, "type").toSorted(byMeasure(measure));
  const more = `and ${count(others.length, ["other type", "other types"])} `;
  return [code(first.key), " ", others.length > 0 && muted(more), place];
}

/**
 * @param {Sites} sites
 * @param {Row} row
 */
function badges({ report }, { place, origins }) {
  if (origins.size === 0) return [badge("gone", false)];
  if (!place) return [];
  const all = [...origins.keys()].map((index) => report.origins[index]);
  return [
    all.every(({ inTest }) => inTest) && badge("test code", false),
    all.some(({ isGrowing }) => isGrowing) && badge("growing", true),
  ];
}

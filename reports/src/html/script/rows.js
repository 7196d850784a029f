// The table of the lines, types, functions or crates.

import { MEASURES, measureOf, originText } from "page/data";
import { detail } from "page/detail";
import { badge, button, code, count, make, matcher, muted, number, part, signed } from "page/dom";
import { byMeasure, totalOf } from "page/grouping";
import { reachOf } from "page/reach";
import { byName, figureCell, measureCells, paged, table } from "page/table";
import { CLOSED, FIRST_ROW } from "page/view";

/** @import { Measure } from "page/data" */
/** @import { Row } from "page/grouping" */
/** @import { Sites } from "page/sites" */
/** @import { Column } from "page/table" */
/** @import { Key, View } from "page/view" */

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
  "reach",
  "via",
  "callers",
  "theme",
];

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 * @param {boolean} isSum
 */
export function rowTable(sites, before, isSum) {
  return part(INPUTS, (view) => draw(sites, before, isSum, view));
}

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 * @param {boolean} isSum
 * @param {View} view
 */
function draw(sites, before, isSum, view) {
  const measure = measureOf(view.by).key;
  const all = sites.rows(view.group);
  const reach = isSum ? reachOf(sites.report, all) : null;
  const found = arrange(searched(sites, all, view), measure, reach, view.sort);
  const whole = totalOf(all)[measure];
  const changeOf = changeColumn(before, measure, view.group);
  const columns = columnsFor(measure, view.sort);
  if (reach) columns.push(reachColumn(view.sort));
  if (changeOf) columns.push({ title: "Change" });

  const opened = view.row === FIRST_ROW ? found[0] : found.find(({ key }) => key === view.row);
  const page = view.page || String(Math.floor((opened ? found.indexOf(opened) : 0) / PAGE));
  const [shown, pages] = paged(found, PAGE, "page", { ...view, page });
  const rows = [];
  for (const [index, row] of shown.entries()) {
    const changes = { ...CLOSED, page, row: row === opened ? "" : row.key };
    const opener = button(`row-${index}`, changes, ...nameOf(sites, row, view.group));
    opener.className = "plain";
    opener.ariaExpanded = String(row === opened);
    rows.push(
      make(
        "tr",
        {},
        make("td", {}, opener, ...badges(sites, row, view.group)),
        ...measureCells(row.figures, measure, whole),
        reach && figureCell(reach.get(row) ?? 0),
        changeOf && figureCell(changeOf(row)),
      ),
    );
    if (row !== opened) continue;
    const cell = make("td", { colSpan: columns.length }, ...detail(sites, row, view, isSum));
    rows.push(make("tr", { className: "detail" }, cell));
  }
  const label = make("td", {}, muted(`All ${number(found.length)}${view.q ? " that match" : ""}`));
  const sums = measureCells(totalOf(found), measure, 0);
  if (reach) sums.push(make("td", {}));
  // This change also has the rows that have gone.
  if (changeOf && before && !view.q) {
    sums.push(figureCell(signed(whole - totalOf(before.rows(view.group))[measure])));
  }
  rows.push(make("tr", {}, label, ...sums));
  return [table("rows", columns, rows), pages];
}

/**
 * A line is also found by any of its types, and by its verdict.
 * @param {Sites} sites
 * @param {Row[]} rows
 * @param {View} view
 */
function searched({ report, columns }, rows, { q, group: grouping }) {
  if (!q) return rows;
  const matches = matcher(q);
  if (grouping !== "line") return rows.filter(({ key }) => matches(key));
  return rows.filter(({ key, origin, origins }) => {
    const texts = [...origins.keys()].map((index) => originText(report.origins[index]));
    return matches([key, ...texts, columns.lines[origin.at]?.verdict].join(" "));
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
 * Lines move from run to run, so only types and functions are compared.
 * @param {Sites | null} before
 * @param {Measure} measure
 * @param {string} grouping
 */
function changeColumn(before, measure, grouping) {
  if (!before || !["type", "function"].includes(grouping) || !before.knows(measure)) return null;
  const earlier = new Map(before.rows(grouping).map((row) => [row.key, row.figures[measure]]));
  return (/** @type {Row} */ row) => signed(row.figures[measure] - (earlier.get(row.key) ?? 0));
}

/**
 * @param {Sites} sites
 * @param {Row} row
 * @param {string} grouping
 */
function nameOf({ report }, { title, place, origins }, grouping) {
  if (grouping !== "line") return [code(title)];
  const others = new Set([...origins.keys()].map((index) => report.origins[index].label)).size - 1;
  const more = others > 0 && muted(`and ${count(others, ["other type", "other types"])} `);
  return [code(title), " ", more, place];
}

/**
 * @param {Sites} sites
 * @param {Row} row
 * @param {string} grouping
 */
function badges({ columns }, { origin }, grouping) {
  if (grouping !== "line") return [];
  const isGrowing = columns.lines[origin.at]?.verdict === "growing";
  return [" ", origin.inTest && badge("test code", false), isGrowing && badge("growing", true)];
}

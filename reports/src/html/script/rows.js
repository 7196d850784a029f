// The main table of allocations, with a row for each source line, type, function or crate.

import { count, difference, exact, number } from "page/amounts";
import { originText, report } from "page/data";
import { detail } from "page/detail";
import { badge, button, code, make, matcher, muted } from "page/dom";
import { largestFirst, originsOf, rowsOf, totalOf, without, zeros } from "page/grouping";
import { reachOf } from "page/reach";
import {
  byName,
  figureCell,
  measureCells,
  paged,
  sortingColumn,
  table,
  tableRow,
  totalRow,
} from "page/table";
import { CLOSED, FIRST_ROW, view } from "page/view";

/** @import { Figures } from "page/data" */
/** @import { Row } from "page/grouping" */
/** @import { Sites } from "page/sites" */

/**
 * The totals that the table's rows are part of, used to show how much the rows leave out.
 * @typedef {object} Whole
 * @property {Figures} figures The scenarios' own figures.
 * @property {Figures} recorded The sum of all their sites, before any is filtered out.
 * @property {string} unrecorded What to call the difference between those two.
 * @property {string} filtered What to call the sites that the filters leave out.
 * @property {Set<number> | null} summed The scenarios, if the table is of their sum.
 */

const PAGE = 15;
const FIRST_PAGE = { page: "0" };

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 * @param {Whole} whole
 */
export function rowTable(sites, before, whole) {
  const { by, group } = view;
  const earlier = before?.knows(by) ? before.rows(group) : null;
  // Lines move from run to run, so only types and functions are compared.
  const compared = ["type", "function"].includes(group) ? earlier : null;
  const all = withGone(sites.rows(group), compared ?? []);
  const reach = whole.summed && reachOf(all, whole.summed);
  const found = arranged(searched(all), reach);
  const total = totalOf(all)[by];
  const was = new Map(compared?.map((row) => [row.key, row.figures[by]]));
  const changeCell = (/** @type {Row[]} */ rows) => {
    const change = rows.reduce((sum, row) => sum + row.figures[by] - (was.get(row.key) ?? 0), 0);
    return compared && figureCell(difference(by, change));
  };
  const columns = [sortingColumn("Name", "sort", "name", FIRST_PAGE), ...measureColumns()];
  if (reach) columns.push(sortingColumn("Reached by", "sort", "reach", FIRST_PAGE));
  if (compared) columns.push({ title: "Change" });

  const opened = view.row === FIRST_ROW ? found[0] : found.find(({ key }) => key === view.row);
  const page = view.page || String(Math.floor((opened ? found.indexOf(opened) : 0) / PAGE));
  const [shown, pages] = paged(found, PAGE, "page", page);
  const rows = [];
  for (const [index, row] of shown.entries()) {
    const changes = { ...CLOSED, page, row: row === opened ? "" : row.key };
    const opener = button(`row-${index}`, changes, ...nameOf(row));
    opener.className = "plain";
    opener.ariaExpanded = String(row === opened);
    const reached = reach && figureCell(number(reach.get(row) ?? 0));
    const cells = [...measureCells(row.figures, total), reached, changeCell([row])];
    rows.push(tableRow([opener, " ", ...badges(row)], ...cells));
    if (row !== opened) continue;
    const cell = make("td", { colSpan: columns.length }, ...detail(sites, row, whole.summed));
    rows.push(make("tr", { className: "detail" }, cell));
  }

  /** @type {(title: string, figures: Figures, change: HTMLElement | null) => HTMLElement} */
  const sumRow = (title, figures, change) =>
    totalRow(title, ...measureCells(figures), reach && make("td", {}), change);
  const title = `All ${number(found.length)}${view.q ? " that match" : ""}`;
  rows.push(sumRow(title, totalOf(found), changeCell(found)));
  for (const [name, figures] of leftOut(totalOf(found), totalOf(all), whole)) {
    rows.push(sumRow(name, figures, compared && make("td", {})));
  }
  const change = earlier && make("b", {}, difference(by, total - totalOf(earlier)[by], exact));
  const hint = !compared && muted(" Group by type or function to see each row's part.");
  const sentence =
    change && make("p", { id: "change" }, "Change in these rows: ", change, ".", hint);
  return [sentence, table("rows", columns, rows), pages];
}

/**
 * Returns `rows`, plus a row of zeros for each row that only the earlier run has.
 * @type {(rows: Row[], earlier: Row[]) => Row[]}
 */
function withGone(rows, earlier) {
  const keys = new Set(rows.map(({ key }) => key));
  const gone = earlier.filter(({ key }) => !keys.has(key));
  return [...rows, ...gone.map((row) => ({ ...row, origins: new Map(), figures: zeros() }))];
}

/**
 * Extra rows that explain why the table adds up to less than the scenarios' totals: what the search
 * hides, what the filters hide, and what has no recorded site. Empty if nothing is missing.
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
  // The figures can be averages, so ignore differences that are only rounding error.
  const some = parts.filter(([, rest]) => Object.values(rest).some((it) => Math.abs(it) > 1e-3));
  return some.length > 0 ? [...some, ["In all", figures]] : [];
}

/**
 * The rows that match the search box. A row for a source line also matches by any type that it
 * allocates, and by the word `growing` if it has that badge.
 * @param {Row[]} rows
 */
function searched(rows) {
  if (!view.q) return rows;
  const matches = matcher(view.q);
  return rows.filter((row) => {
    const origins = row.place ? originsOf(row) : [];
    const texts = origins.map((one) => originText(one) + (one.isGrowing ? " growing" : ""));
    return matches([row.key, ...texts].join(" "));
  });
}

/**
 * @param {Row[]} rows
 * @param {Map<Row, number> | null} reach
 */
function arranged(rows, reach) {
  const sort = view.sort.replace("-", "");
  const sorted = largestFirst(rows);
  if (sort === "name") sorted.sort((a, b) => byName(a.key, b.key));
  if (sort === "reach" && reach) sorted.sort((a, b) => (reach.get(b) ?? 0) - (reach.get(a) ?? 0));
  return sort === view.sort ? sorted : sorted.toReversed();
}

/** Sorting by a measure's column chooses that measure for the whole page. */
function measureColumns() {
  return report.measures.map(({ key, title }) => {
    if (key === view.by) return sortingColumn(title, "sort", "", FIRST_PAGE);
    return { title, onSort: { by: key, sort: "", ...FIRST_PAGE } };
  });
}

/**
 * A row's label. A source line is labelled with its place and its largest type by the chosen
 * measure.
 * @param {Row} row
 */
function nameOf({ key, place, origins }) {
  if (!place) return [code(key)];
  const [first, ...others] = largestFirst(rowsOf(origins, "type"));
  const more = others.length > 0 && muted(`and ${count(others.length, "other type")} `);
  return [code(first.key), " ", more, place];
}

/** @param {Row} row */
function badges(row) {
  if (row.origins.size === 0) return [badge("gone", false)];
  if (!row.place) return [];
  return [
    originsOf(row).every(({ inTest }) => inTest) && badge("test code", false),
    originsOf(row).some(({ isGrowing }) => isGrowing) && badge("growing", true),
  ];
}

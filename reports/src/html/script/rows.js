// The table of a scenario's lines, types, functions or crates.

import { MEASURES, measureOf } from "page/data";
import { detail } from "page/detail";
import {
  badge,
  button,
  choice,
  code,
  controls,
  group,
  make,
  matcher,
  muted,
  part,
  search,
  signed,
  toggle,
} from "page/dom";
import { totalOf } from "page/sites";
import { byName, figureCell, paged, table } from "page/table";

/** @import { Measure } from "page/data" */
/** @import { Row, Sites } from "page/sites" */
/** @import { Column } from "page/table" */
/** @import { View } from "page/view" */

const PAGE = 15;
const GROUPINGS = [
  ["line", "Line"],
  ["type", "Type"],
  ["function", "Function"],
  ["crate", "Crate"],
];
const CLOSED = { row: "", via: "", callers: "0" };

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 */
export function rowTable(sites, before) {
  return group(
    make("section", {}),
    controls(
      choice("Group by", "group", GROUPINGS, { ...CLOSED, page: "0" }),
      search("Search the rows", "q", { page: "0" }),
      toggle("Unfold std", "std", { via: "", zoom: "" }),
    ),
    part(["by", "std", "group", "q", "sort", "page", "row", "via", "callers"], (view) =>
      draw(sites, before, view),
    ),
  );
}

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 * @param {View} view
 */
function draw(sites, before, view) {
  const measure = measureOf(view.by).key;
  const all = sites.rows(view.group);
  const found = arrange(all, measure, view);
  const whole = totalOf(all)[measure];
  const changeOf = changeColumn(before, measure, view.group);
  const columns = columnsFor(measure, view.sort);
  if (changeOf) columns.push({ title: "Change" });

  const [shown, pages] = paged(found, PAGE, "page", view);
  const rows = [];
  for (const [index, row] of shown.entries()) {
    const isOpen = row.key === view.row;
    const cells = figureCells(row.figures, measure, whole);
    rows.push(
      make("tr", {}, nameCell(row, index, isOpen), ...cells, changeOf && figureCell(changeOf(row))),
    );
    if (!isOpen) continue;
    const cell = make("td", { colSpan: columns.length }, ...detail(sites, row, view));
    rows.push(make("tr", { className: "detail" }, cell));
  }
  const total = totalOf(found);
  const label = make("td", {}, muted(`All ${found.length}${view.q ? " that match" : ""}`));
  const sums = MEASURES.map(({ key }) => figureCell(total[key]));
  // This change also has the rows that have gone.
  if (changeOf && before && !view.q) {
    sums.push(figureCell(signed(whole - totalOf(before.rows(view.group))[measure])));
  }
  rows.push(make("tr", {}, label, ...sums));
  return [table("rows", columns, rows), pages];
}

/**
 * @param {Row[]} rows
 * @param {Measure} measure
 * @param {View} view
 */
function arrange(rows, measure, { q, sort }) {
  const matches = matcher(q);
  const found = q ? rows.filter((row) => matches(`${row.key} ${row.facts?.[2] ?? ""}`)) : [...rows];
  if (sort === "name") return found.toSorted((a, b) => byName(a.key, b.key));
  found.sort(
    (a, b) => b.figures[measure] - a.figures[measure] || b.figures.allocs - a.figures.allocs,
  );
  return sort === "least" ? found.toReversed() : found;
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
    const isSorted = key === measure && sort !== "name";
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
 * @param {Row} row
 * @param {number} index
 * @param {boolean} isOpen
 */
function nameCell(row, index, isOpen) {
  const changes = { ...CLOSED, row: isOpen ? "" : row.key };
  const opener = button(`row-${index}`, changes, code(row.title), " ", row.place);
  opener.className = "plain";
  opener.ariaExpanded = String(isOpen);
  return make("td", {}, opener, " ", row.facts?.[2] === "growing" && badge("growing", true));
}

/**
 * @param {Row["figures"]} figures
 * @param {Measure} measure
 * @param {number} whole
 */
function figureCells(figures, measure, whole) {
  return MEASURES.map(({ key }) => {
    const cell = figureCell(figures[key]);
    if (key === measure && whole > 0) {
      cell.classList.add("share");
      cell.style.setProperty("--share", `${(100 * figures[key]) / whole}%`);
    }
    return cell;
  });
}

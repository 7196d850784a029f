// The list of all scenarios.

import { difference } from "page/amounts";
import { MEASURES } from "page/data";
import { badge, button, code, controls, group, link, make, muted, number, part } from "page/dom";
import { chosenScenarios, filterInput, findingOf, isNamed } from "page/filter";
import { totalOf } from "page/grouping";
import { amountCell, byName, figureCell, paged, table, totalRow } from "page/table";
import { linkTo } from "page/view";

/** @import { Measure, Report, Summary } from "page/data" */
/** @import { Column } from "page/table" */
/** @import { View } from "page/view" */

const PAGE = 20;
/** @type {{key: Measure, title: string}} */
const ALLOCATIONS = { key: "allocs", title: "Allocations" };

/** @param {Report} report */
export function scenarioList(report) {
  return group(
    make("section", {}),
    make("h2", { id: "listed", tabIndex: -1 }, report.listTitle),
    controls(filterInput("find")),
    part(["find", "finding", "order", "list", "by", "group", "boxes", "theme"], (view) =>
      draw(report, view),
    ),
  );
}

/**
 * @param {Report} report
 * @param {View} view Its `order` is a column, with `-` first for the reverse of its usual order.
 */
function draw(report, view) {
  const finding = findingOf(report, view);
  const found = chosenScenarios(report, view).map((at) => report.scenarios[at]);
  // The verdict does not compare what is sampled.
  const { key: changed, title: unit } =
    MEASURES.find(({ key }) => key === view.by && key !== "time" && key !== "waste") ?? ALLOCATIONS;
  const hasChanges = report.scenarios.some(({ moved }) => moved !== null);
  const changeOf = (/** @type {Summary} */ { moved }) => moved?.[changed] ?? 0;
  const changeCell = (/** @type {Summary[]} */ some) =>
    hasChanges &&
    figureCell(
      difference(
        changed,
        some.reduce((sum, one) => sum + changeOf(one), 0),
      ),
    );

  const isReversed = view.order.startsWith("-");
  const sortedBy = view.order.replace("-", "");
  const measure = MEASURES.find(({ key }) => key === sortedBy)?.key;
  // A scenario that failed has no figure, and counts as the largest.
  const figure = (/** @type {Summary} */ one) =>
    measure ? (one.figures?.[measure] ?? Number.MAX_VALUE) : changeOf(one);
  if (sortedBy === "name") found.sort((a, b) => byName(a.name, b.name));
  if (measure || sortedBy === "change") found.sort((a, b) => figure(b) - figure(a));
  if (isReversed) found.reverse();
  if (view.find)
    found.sort((a, b) => Number(isNamed(b, view.find)) - Number(isNamed(a, view.find)));

  const change = { key: "change", title: `Change: ${unit.toLowerCase()}` };
  const all = [{ key: "name", title: "Name" }, ...MEASURES, ...(hasChanges ? [change] : [])];
  /** @type {Column[]} */
  const columns = all.map(({ key, title }) => {
    const direction = (key === "name") === isReversed ? "descending" : "ascending";
    const order = view.order === key ? `-${key}` : key;
    return { title, sorted: key === sortedBy ? direction : null, onSort: { order, list: "0" } };
  });
  const [shown, pages] = paged(found, PAGE, "list", view);
  const rows = shown.map((one, index) =>
    make("tr", {}, ...cellsOf(one, index, view), changeCell([one])),
  );
  if (found.length > 1)
    rows.push(totalRow(`All ${number(found.length)}`, totalOf(found), changeCell(found)));
  const showAll = button("finding", { finding: "", list: "0" }, "Show all");
  showAll.dataset.heir = "#find";
  return [
    finding && make("p", {}, muted("Only those under "), finding.heading, " ", showAll),
    table("scenarios", columns, rows),
    found.length === 0 && muted("None matches."),
    pages,
  ];
}

/**
 * @param {Summary} scenario
 * @param {number} position
 * @param {View} view
 */
function cellsOf({ name, status, fails, change, cause, top, notes, figures }, position, view) {
  const about = make(
    "td",
    {},
    link(`scenario-${position}`, linkTo(name, view), name),
    " ",
    status && badge(status, fails),
    " ",
    !change && top && code(top),
    " ",
    muted(notes),
    change && make("div", {}, change),
    cause && make("div", {}, code(cause)),
  );
  const cells = MEASURES.map(({ key }) =>
    figures ? amountCell(key, figures[key]) : figureCell("failed"),
  );
  return [about, ...cells];
}

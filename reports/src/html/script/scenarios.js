// The list of all scenarios.

import { linkTo } from "page/address";
import { difference, number } from "page/amounts";
import { report } from "page/data";
import { badge, button, code, controls, make, muted, part } from "page/dom";
import { chosenFinding, chosenScenarios, filterInput, isNamed } from "page/filter";
import { totalOf } from "page/grouping";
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
import { view } from "page/view";

/** @import { Summary } from "page/data" */

const PAGE = 20;

export function scenarioList() {
  const heading = make("h2", { id: "listed", tabIndex: -1 }, report.listTitle);
  return make("section", {}, heading, controls(filterInput("find")), part(draw));
}

function draw() {
  const finding = chosenFinding();
  const found = chosenScenarios().map((at) => report.scenarios[at]);
  // Runs are not compared by time or by unwritten bytes. With either of those chosen, the "Change"
  // column shows allocations instead.
  const changed = view.by === "time" || view.by === "waste" ? "allocs" : view.by;
  const hasChanges = report.scenarios.some(({ moved }) => moved !== null);
  const changeOf = (/** @type {Summary[]} */ some) =>
    some.reduce((sum, { moved }) => sum + (moved?.[changed] ?? 0), 0);
  const changeCell = (/** @type {Summary[]} */ some) =>
    hasChanges && figureCell(difference(changed, changeOf(some)));

  const sortedBy = view.order.replace("-", "");
  const measure = report.measures.find(({ key }) => key === sortedBy)?.key;
  // A scenario that failed has no figure, and counts as the largest.
  const figure = (/** @type {Summary} */ one) =>
    measure ? (one.figures?.[measure] ?? Number.MAX_VALUE) : changeOf([one]);
  if (sortedBy === "name") found.sort((a, b) => byName(a.name, b.name));
  if (measure || sortedBy === "change") found.sort((a, b) => figure(b) - figure(a));
  if (sortedBy !== view.order) found.reverse();
  if (view.find) found.sort((a, b) => Number(isNamed(b.name)) - Number(isNamed(a.name)));

  const unit = report.measures.find(({ key }) => key === changed)?.title.toLowerCase();
  const all = [{ key: "name", title: "Name" }, ...report.measures];
  if (hasChanges) all.push({ key: "change", title: `Change: ${unit}` });
  const columns = all.map(({ key, title }) => sortingColumn(title, "order", key, { list: "0" }));
  const [shown, pages] = paged(found, PAGE, "list");
  const failed = () => report.measures.map(() => figureCell("failed"));
  const rows = shown.map((one, index) => {
    const cells = one.figures ? measureCells(one.figures) : failed();
    return tableRow(about(one, index), ...cells, changeCell([one]));
  });
  if (found.length > 1) {
    const cells = measureCells(totalOf(found));
    rows.push(totalRow(`All ${number(found.length)}`, ...cells, changeCell(found)));
  }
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
 * What a scenario's row says before its figures.
 * @param {Summary} scenario
 * @param {number} position
 */
function about({ name, status, fails, change, cause, top, notes }, position) {
  return [
    make("a", { id: `scenario-${position}`, href: linkTo(name) }, name),
    " ",
    status && badge(status, fails),
    " ",
    !change && top && code(top),
    " ",
    muted(notes),
    change && make("div", {}, change),
    cause && make("div", {}, code(cause)),
  ];
}

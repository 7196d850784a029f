// The list of all scenarios.

import { MEASURES } from "page/data";
import { badge, code, controls, group, make, matcher, muted, part, search } from "page/dom";
import { byName, figureCell, paged, table } from "page/table";
import { linkTo } from "page/view";

/** @import { Report, Summary } from "page/data" */
/** @import { Column } from "page/table" */
/** @import { View } from "page/view" */

const PAGE = 20;
const COLUMNS = [{ key: "name", title: "Name" }, ...MEASURES];

/** @param {Report} report */
export function scenarioList(report) {
  return group(
    make("section", {}),
    make("h2", {}, report.title),
    controls(search("Filter by name, type or status", "find", { list: "0" })),
    part(["find", "order", "list", "by", "group", "theme"], (view) => draw(report, view)),
  );
}

/**
 * @param {Report} report
 * @param {View} view Its `order` is a column, with `-` first for the reverse of its usual order.
 */
function draw(report, view) {
  const matches = matcher(view.find);
  const textOf = (/** @type {Summary} */ one) =>
    [one.name, one.status, one.top, one.notes].join(" ");
  const found = report.scenarios.filter((scenario) => matches(textOf(scenario)));

  const isReversed = view.order.startsWith("-");
  const sortedBy = COLUMNS.findIndex(({ key }) => key === view.order.replace("-", ""));
  // A scenario that failed has no figure, and counts as the largest.
  const figure = (/** @type {Summary} */ one) => one.figures?.[sortedBy - 1] ?? Number.MAX_VALUE;
  if (sortedBy === 0) found.sort((a, b) => byName(a.name, b.name));
  if (sortedBy > 0) found.sort((a, b) => figure(b) - figure(a));
  if (isReversed) found.reverse();

  /** @type {Column[]} */
  const columns = COLUMNS.map(({ key, title }, index) => {
    const direction = (index === 0) === isReversed ? "descending" : "ascending";
    const order = view.order === key ? `-${key}` : key;
    return { title, sorted: index === sortedBy ? direction : null, onSort: { order, list: "0" } };
  });
  const [shown, pages] = paged(found, PAGE, "list", view);
  const rows = shown.map((scenario) => row(scenario, view));
  return [table("scenarios", columns, rows), found.length === 0 && muted("None matches."), pages];
}

/**
 * @param {Summary} scenario
 * @param {View} view
 */
function row({ name, status, fails, top, notes, figures }, view) {
  const link = make("a", { href: linkTo(name, view) }, name);
  const about = make(
    "td",
    {},
    link,
    " ",
    status && badge(status, fails),
    " ",
    top && code(top),
    " ",
    muted(notes),
  );
  const cells = MEASURES.map((_, index) => figureCell(figures?.[index] ?? "failed"));
  return make("tr", {}, about, ...cells);
}

// The list of all scenarios.

import { MEASURES } from "page/data";
import {
  badge,
  button,
  code,
  controls,
  group,
  link,
  make,
  muted,
  part,
  search,
  wordsOf,
} from "page/dom";
import { scenariosWith } from "page/reach";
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
    make("h2", { id: "listed", tabIndex: -1 }, report.listTitle),
    controls(search("Filter by name, type, file or status", "find", { list: "0" })),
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
  const finding = view.finding === "" ? undefined : report.findings[Number(view.finding)];
  const found = matching(report, finding?.scenarios ?? [...report.scenarios.keys()], view.find);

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
  const rows = shown.map((scenario, index) => row(scenario, index, view));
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
 * Each word of the query must be in a scenario's own text, or in that of one of its sites.
 * @param {Report} report
 * @param {number[]} indexes
 * @param {string} query
 */
function matching(report, indexes, query) {
  const textOf = (/** @type {Summary} */ { name, status, cause, notes }) =>
    [name, status, cause, notes].join(" ").toLowerCase();
  let found = indexes;
  for (const word of wordsOf(query)) {
    const hasSite = scenariosWith(report, word);
    found = found.filter((at) => hasSite[at] || textOf(report.scenarios[at]).includes(word));
  }
  return found.map((at) => report.scenarios[at]);
}

/**
 * @param {Summary} scenario
 * @param {number} position
 * @param {View} view
 */
function row({ name, status, fails, change, cause, top, notes, figures }, position, view) {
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
  const cells = MEASURES.map((_, index) => figureCell(figures ? figures[index] : "failed"));
  return make("tr", {}, about, ...cells);
}

// An open row: its source and facts, what it is made of, and its callers.

import { exact } from "page/amounts";
import { linesOfRow, scenariosOfRow, typesOfLine } from "page/breakdown";
import { callers } from "page/callers";
import { MEASURES } from "page/data";
import { code, make, muted, number } from "page/dom";
import { isByLine } from "page/grouping";

/** @import { Place, Report } from "page/data" */
/** @import { Row } from "page/grouping" */
/** @import { Sites } from "page/sites" */
/** @import { View } from "page/view" */

const LINES_AROUND = 2;

/**
 * @param {Sites} sites
 * @param {Row} row
 * @param {View} view
 * @param {Set<number> | null} summed The scenarios, if the row is of their sum.
 */
export function detail(sites, row, view, summed) {
  const { report } = sites;
  const isLine = isByLine(view.group);
  const isInDependency = view.group === "innermost" && row.origin.dependency !== null;
  const showSource = (/** @type {Place} */ place) => source(report, place);
  const figures = MEASURES.filter(({ key }) => row.figures[key] > 0);
  return [
    isLine && !isInDependency && showSource(row.origin),
    make("p", { id: "exact" }, figures.map(({ key }) => exact(key, row.figures[key])).join(", ")),
    isLine && facts(sites, row),
    ...(isLine ? typesOfLine(report, row, view) : []),
    ...linesOfRow(report, row, view, ["line", "crate"].includes(view.group) ? "innermost" : "line"),
    ...(summed ? scenariosOfRow(report, row, view, summed) : []),
    ...callers(sites, sites.members(row.origins), view, showSource),
  ];
}

/**
 * @param {Report} report
 * @param {Place} place
 */
function source({ sources }, { file, line }) {
  const lines = file !== null && Object.hasOwn(sources, file) ? sources[file] : undefined;
  if (line === null || lines?.[line] === undefined) return null;
  const around = Array.from(
    { length: 2 * LINES_AROUND + 1 },
    (_, index) => line - LINES_AROUND + index,
  );
  const known = around.filter((at) => lines[at] !== undefined);
  // Deep indentation would leave a phone no room for the code.
  const indents = known.map((at) => lines[at].search(/\S/)).filter((indent) => indent >= 0);
  const element = make("pre", { className: "source" });
  for (const at of known) {
    const text = lines[at].slice(Math.min(...indents));
    element.append(make(at === line ? "mark" : "span", {}, make("i", {}, String(at)), text), "\n");
  }
  return element;
}

/**
 * @param {Sites} sites
 * @param {Row} row
 */
function facts({ report, columns }, { origin, origins }) {
  if (!columns.facts) return muted("For this line's facts, add up all or open one of those below.");
  const line = columns.facts[[...origins.keys()].toSorted((a, b) => a - b).join()];
  if (!line) return null;
  const [smallest, largest] = line.sizes;
  const sizes = (smallest < largest ? `${number(smallest)} to ` : "") + exact("bytes", largest);
  const isOneType = [...origins.keys()].every((at) => report.origins[at].path === origin.path);
  return make(
    "div",
    {},
    make(
      "p",
      {},
      isOneType && origin.path && code(origin.path),
      largest > 0 && muted(` ${sizes} each.`),
    ),
    make("ul", { className: "phrases" }, ...line.phrases.map((phrase) => make("li", {}, phrase))),
  );
}

// An open row: its source and facts, what it is made of, and its callers.

import { linesOfRow, scenariosOfRow, typesOfLine } from "page/breakdown";
import { callers } from "page/callers";
import { measureOf } from "page/data";
import { code, count, make, muted, number } from "page/dom";

/** @import { Place, Report } from "page/data" */
/** @import { Row } from "page/grouping" */
/** @import { Sites } from "page/sites" */
/** @import { View } from "page/view" */

const LINES_AROUND = 2;

/**
 * @param {Sites} sites
 * @param {Row} row
 * @param {View} view
 * @param {boolean} isSum
 */
export function detail(sites, row, view, isSum) {
  const { report } = sites;
  const isLine = view.group === "line";
  const showSource = (/** @type {Place} */ place) => source(report, place);
  return [
    isLine && showSource(row.origin),
    isLine && facts(sites, row),
    ...(isLine ? typesOfLine(report, row, view) : linesOfRow(report, row, view)),
    ...(isSum ? scenariosOfRow(report, row, view) : []),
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
  const line = columns.lines[origin.at];
  if (!line) return null;
  const [smallest, largest] = line.sizes;
  const sizes =
    (smallest < largest ? `${number(smallest)} to ` : "") + count(largest, measureOf("bytes").unit);
  const isOneType = [...origins.keys()].every((at) => report.origins[at].path === origin.path);
  return make(
    "div",
    {},
    make(
      "p",
      {},
      isOneType && origin.path && code(origin.path),
      largest > 0 && muted(` ${sizes} each.`),
      line.verdict && muted(` Its live bytes are ${line.verdict}.`),
    ),
    make("ul", { className: "phrases" }, ...line.phrases.map((phrase) => make("li", {}, phrase))),
  );
}

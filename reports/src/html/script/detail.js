// An open row: its source, its advice and its callers.

import { callers } from "page/callers";
import { placeText } from "page/data";
import { code, make, muted, number } from "page/dom";

/** @import { Place, Report } from "page/data" */
/** @import { Row, Sites } from "page/sites" */
/** @import { View } from "page/view" */

const MOST_ADVICE = 5;
const LINES_AROUND = 2;

/**
 * @param {Sites} sites
 * @param {Row} row
 * @param {View} view
 */
export function detail(sites, row, view) {
  const members = sites.sitesOf(row);
  const isLine = view.group === "line";
  const showSource = (/** @type {Place} */ place) => source(sites.report, place);
  return [
    isLine && showSource(row.origin),
    isLine && facts(row),
    ...advice(sites, members),
    ...callers(sites, members, view, showSource),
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

/** @param {Row} row */
function facts(row) {
  const [smallest, largest, verdict] = row.facts ?? [0, 0, null];
  const sizes = smallest < largest ? `${number(smallest)} to ${number(largest)}` : number(largest);
  return make(
    "p",
    {},
    row.origin.path && code(row.origin.path),
    largest > 0 && muted(` ${sizes} bytes each.`),
    verdict && muted(` Its live bytes are ${verdict}.`),
  );
}

/**
 * @param {Sites} sites
 * @param {Int32Array} members
 */
function advice({ report, columns }, members) {
  /** @type {Map<number, number>} */
  const savings = new Map();
  for (const site of members) {
    const index = columns.advice[site];
    if (index >= 0) savings.set(index, (savings.get(index) ?? 0) + columns.avoidable[site]);
  }
  const best = [...savings].toSorted((a, b) => b[1] - a[1]).slice(0, MOST_ADVICE);
  return best.map(([index, saves]) => {
    const { kind, text, at } = report.advice[index];
    const amount = kind === "reserve" ? number(saves) : `up to ${number(Math.ceil(saves - 1e-6))}`;
    const where = at ? `, at ${placeText(at)}` : "";
    return make("p", {}, make("b", {}, `${kind} saves ${amount}${where}. `), text);
  });
}

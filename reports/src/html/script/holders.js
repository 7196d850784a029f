// The table under the timeline: what was live at a moment, or what rose and fell over a range.

import { linkTo } from "page/address";
import { brief, difference, exact, number } from "page/amounts";
import { report } from "page/data";
import { code, make } from "page/dom";
import { amountCell, figureCell, table, tableRow, totalRow } from "page/table";
import { view } from "page/view";

/** @import { Timeline } from "page/data" */

/**
 * @typedef {object} Line
 * @property {string} key
 * @property {string | undefined} place
 * @property {string} colour
 * @property {(number | undefined)[]} held Its bytes at each point, unless they were too few to be saved.
 * @property {string[]} types For each point, the type that held most of the line's bytes.
 */

/** Okabe and Ito's colours, which stay apart under colour blindness. */
export const COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#c9bd2a",
];
export const OTHERS = "#8b949e";
const OPEN = 8;

/**
 * A timeline's source lines. Those that held the most bytes come first, and get a colour.
 * @param {Timeline} timeline
 */
export function linesOf({ held }) {
  /** @type {Map<string, Line>} */
  const lines = new Map();
  for (const [point, holding] of held.entries()) {
    for (const [index, bytes] of holding.toSorted((a, b) => b[1] - a[1])) {
      const { keys, places } = report.origins[index];
      const [key, place] = [keys.line, places.line];
      const line = lines.get(key) ?? { key, place, colour: OTHERS, held: [], types: [] };
      line.held[point] = (line.held[point] ?? 0) + bytes;
      line.types[point] ??= keys.type;
      lines.set(key, line);
    }
  }
  const ranked = [...lines.values()]
    .map((line) => ({ line, most: Math.max(...line.held.filter((bytes) => bytes !== undefined)) }))
    .toSorted((a, b) => b.most - a.most);
  return ranked.map(({ line }, rank) => Object.assign(line, { colour: COLOURS[rank] ?? OTHERS }));
}

/** @param {Line} line */
export function swatch({ colour }) {
  const element = make("i", { className: "swatch" });
  element.style.background = colour;
  return element;
}

/**
 * An upper bound on the bytes held at point `at` by a source line that the timeline omits there.
 * The timeline records only the lines that held the most bytes at each point.
 * @param {Timeline} timeline
 * @param {number} at
 */
function mostUnnamed({ points, held }, at) {
  const named = held[at].map(([, bytes]) => bytes);
  const rest = named.reduce((left, bytes) => left - bytes, points[at][1]);
  return Math.max(Math.min(rest, ...named), 0);
}

/**
 * @param {Timeline} timeline
 * @param {Line[]} lines
 * @param {number[]} range
 * @param {number} peak
 */
export function holders(timeline, lines, [from, to], peak) {
  const { points } = timeline;
  const doubts = new Map([from, to].map((at) => [at, mostUnnamed(timeline, at)]));
  const cell = (/** @type {number | undefined} */ held, /** @type {number} */ at) =>
    held === undefined && doubts.get(at)
      ? figureCell(`≤ ${brief("bytes", doubts.get(at) ?? 0)}`)
      : amountCell("bytes", held ?? 0);
  const cells = (/** @type {(number | undefined)[]} */ [start, end]) => {
    if (from === to) return [cell(end, to)];
    const change = (end ?? 0) - (start ?? 0);
    const doubt = start === undefined ? doubts.get(from) : end === undefined && doubts.get(to);
    const isRough = Number(doubt) > Math.abs(change) / 100;
    const text = (isRough ? "about " : "") + difference("bytes", change, brief);
    const last = Object.assign(figureCell(text), { title: exact("bytes", change) });
    return [cell(start, from), cell(end, to), last];
  };
  // Lines are ranked by the size of their change, so a fall ranks as high as an equal rise.
  const rank = (/** @type {Line} */ { held }) =>
    Math.abs((held[to] ?? 0) - (from === to ? 0 : (held[from] ?? 0)));
  const live = lines
    .filter(({ held }) => held[from] || held[to])
    .toSorted((a, b) => rank(b) - rank(a));

  const rows = live.map((line, index) => {
    const { key, place, held, types } = line;
    const choices = { group: "line", boxes: "", row: key, from: view.from, to: view.to };
    const opener = make("a", { id: `holder-${index}`, href: linkTo(timeline.of, choices) }, place);
    const type = types[(held[from] ?? 0) > (held[to] ?? 0) ? from : to];
    return tableRow([swatch(line), code(type), " ", opener], ...cells([held[from], held[to]]));
  });
  const all = [from, to].map((at) => points[at][1]);
  const others = [from, to].map((at) =>
    live.slice(0, OPEN).reduce((left, { held }) => left - (held[at] ?? 0), points[at][1]),
  );
  const shown = rows.slice(0, OPEN);
  if (others.some((bytes) => bytes !== 0)) shown.push(totalRow("Other lines", ...cells(others)));

  const at = (/** @type {number} */ index) =>
    `At ${index === peak ? "the peak, " : ""}${number(points[index][0])} s`;
  const titles = from === to ? ["Live", at(to)] : ["Live", at(from), at(to), "Change"];
  const columns = titles.map((title) => ({ title }));
  const rest = rows.slice(OPEN);
  const summary = make("summary", {}, `The ${rest.length} largest of the other lines`);
  return [
    table("holders", columns, [...shown, totalRow("All lines", ...cells(all))]),
    rest.length > 0 && make("details", {}, summary, table("more-holders", columns, rest)),
  ];
}

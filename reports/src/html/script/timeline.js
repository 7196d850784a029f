// Live bytes over time, stacked by line, and what was live at a moment or grew over a range.

import { measureOf } from "page/data";
import {
  button,
  code,
  controls,
  count,
  group,
  link,
  make,
  muted,
  number,
  part,
  signed,
} from "page/dom";
import { describe } from "page/grouping";
import { figureCell, table } from "page/table";
import { go, linkTo } from "page/view";

/** @import { Report, Timeline } from "page/data" */
/** @import { Part } from "page/dom" */
/** @import { View } from "page/view" */

/** @typedef {{key: string, title: string, place: string, colour: string, held: (number | undefined)[]}} Line */

/** Okabe and Ito's colours, which stay apart under colour blindness. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd2a"];
const OTHERS = "#8b949e";
const SIZE = 1000;
const BYTES = measureOf("bytes").unit;

/**
 * @param {Report} report
 * @param {Timeline} timeline
 * @param {boolean} isInSum It is then that of one process among several.
 */
export function timelineChart(report, timeline, isInSum) {
  const { points } = timeline;
  const lines = linesOf(report, timeline);
  const highest = Math.max(...points.map(([, bytes]) => bytes), 1);
  const peak = Math.max(
    points.findIndex(([, bytes]) => bytes === highest),
    0,
  );
  const duration = points[points.length - 1][0] || 1;
  const xs = points.map(([seconds]) => (SIZE * seconds) / duration);

  /** The two chosen points, in order. With no choice, both are the peak. @param {View} view */
  const chosen = ({ from, to }) => {
    const indexes = [from, to].map((text) => (text && points[Number(text)] ? Number(text) : peak));
    return indexes.toSorted((a, b) => a - b);
  };
  const axis = (/** @type {string[]} */ ...texts) =>
    make("div", { className: "axis" }, ...texts.map(muted));
  return group(
    make("section", {}),
    make("h3", {}, isInSum ? `Live bytes over time, in ${timeline.of}` : "Live bytes over time"),
    controls(
      button("to-peak", { from: "", to: "" }, "Go to the peak"),
      muted(
        `${count(highest, BYTES)}, at ${number(points[peak][0])} s. Choose a moment, or drag over a range.`,
      ),
    ),
    peakLabel(xs[peak]),
    picture(timeline, lines, xs, highest, chosen),
    axis("0 s", `${number(duration)} s`),
    ...residentChart(timeline, xs),
    controls(slider("From", 0, points, chosen), slider("To", 1, points, chosen)),
    part(["from", "to", "theme", "by"], (view) => [
      holders(timeline, lines, chosen(view), peak, view),
    ]),
  );
}

/** It stands above the chart, and points at the peak. @param {number} x */
function peakLabel(x) {
  const isOnTheRight = x > SIZE / 2;
  const label = make("span", { id: "peak" }, isOnTheRight ? "Peak ▼" : "▼ Peak");
  const offset = (100 * (isOnTheRight ? SIZE - x : x)) / SIZE;
  label.style.cssText = `${isOnTheRight ? "right" : "left"}:calc(${offset}% - 0.4em)`;
  return make("div", { className: "above" }, label);
}

/**
 * It has a scale of its own, since it may be a hundred times the heap.
 * @param {Timeline} timeline
 * @param {number[]} xs
 */
function residentChart({ resident }, xs) {
  const highest = Math.max(...resident, 0);
  if (highest === 0) return [];
  const known = resident.flatMap((bytes, index) =>
    bytes > 0 ? [`${xs[index]},${SIZE * (1 - bytes / highest)}`] : [],
  );
  const chart = shape("svg", {
    class: "resident",
    viewBox: `0 0 ${SIZE} ${SIZE}`,
    preserveAspectRatio: "none",
    role: "img",
  });
  chart.ariaLabel = "Resident memory over time";
  chart.append(shape("polyline", { points: known.join(" ") }));
  const title = muted(`Resident memory, up to ${count(highest, BYTES)}`);
  return [make("div", {}, make("div", { className: "axis" }, title), chart)];
}

/**
 * Those that held most over the whole run come first, and have a colour.
 * @param {Report} report
 * @param {Timeline} timeline
 */
function linesOf(report, { held }) {
  /** @type {Map<string, Line>} */
  const lines = new Map();
  for (const [point, holding] of held.entries()) {
    for (const [origin, bytes] of holding) {
      const named = describe(report, report.origins[origin], "line");
      const line = lines.get(named.key) ?? {
        ...named,
        colour: OTHERS,
        held: Array.from(held, () => undefined),
      };
      line.held[point] = (line.held[point] ?? 0) + bytes;
      lines.set(line.key, line);
    }
  }
  const most = (/** @type {Line} */ line) => Math.max(...line.held.map((bytes) => bytes ?? 0));
  const ranked = [...lines.values()]
    .map((line) => ({ line, most: most(line) }))
    .toSorted((a, b) => b.most - a.most);
  return ranked.map(({ line }, rank) => Object.assign(line, { colour: COLOURS[rank] ?? OTHERS }));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * @param {Timeline} timeline
 * @param {Line[]} lines
 * @param {number[]} xs
 * @param {number} highest
 * @param {(view: View) => number[]} chosen
 * @returns {Part}
 */
function picture({ points }, lines, xs, highest, chosen) {
  const area = (/** @type {number[]} */ tops, /** @type {string} */ fill) => {
    const edge = tops.map((bytes, index) => `${xs[index]},${SIZE * (1 - bytes / highest)}`);
    return shape("polygon", { points: `${xs[0]},${SIZE} ${edge.join(" ")} ${SIZE},${SIZE}`, fill });
  };
  const viewBox = `0 0 ${SIZE} ${SIZE}`;
  const chart = shape("svg", {
    class: "timeline",
    viewBox,
    preserveAspectRatio: "none",
    role: "img",
  });
  chart.ariaLabel = "Live bytes over time, stacked by line";
  let tops = points.map(() => 0);
  // Each band reaches down to the axis, and lies behind the ones below it.
  for (const line of lines.slice(0, COLOURS.length)) {
    tops = tops.map((bytes, index) => bytes + (line.held[index] ?? 0));
    chart.prepend(area(tops, line.colour));
  }
  const totals = points.map(([, bytes]) => bytes);
  chart.prepend(area(totals, OTHERS));
  const marker = shape("rect", { height: SIZE });
  chart.append(marker);

  const nearest = (/** @type {PointerEvent} */ event) => {
    const { left, width } = chart.getBoundingClientRect();
    const distances = xs.map((x) => Math.abs(x - (SIZE * (event.clientX - left)) / width));
    return String(distances.indexOf(Math.min(...distances)));
  };
  let drag = { from: "", gesture: "" };
  chart.onpointerdown = (event) => {
    chart.setPointerCapture(event.pointerId);
    drag = { from: nearest(event), gesture: `drag ${event.timeStamp}` };
    go({ from: drag.from, to: drag.from }, drag.gesture);
  };
  chart.onpointermove = (event) => {
    if (chart.hasPointerCapture(event.pointerId))
      go({ from: drag.from, to: nearest(event) }, drag.gesture);
  };
  const update = (/** @type {View} */ view) => {
    const [from, to] = chosen(view);
    marker.setAttribute("x", String(xs[from]));
    marker.setAttribute("width", String(Math.max(xs[to] - xs[from], 0.5)));
  };
  return { element: make("div", {}, chart), update };
}

/**
 * One end of the range. It pushes the other when they meet.
 * @param {string} label
 * @param {number} end
 * @param {Timeline["points"]} points
 * @param {(view: View) => number[]} chosen
 * @returns {Part}
 */
function slider(label, end, points, chosen) {
  const input = make("input", { type: "range", min: "0", max: String(points.length - 1) });
  let range = [0, 0];
  input.oninput = () => {
    const at = input.valueAsNumber;
    const [from, to] = end === 0 ? [at, Math.max(at, range[1])] : [Math.min(at, range[0]), at];
    go({ from: String(from), to: String(to) }, label);
  };
  const update = (/** @type {View} */ view) => {
    range = chosen(view);
    input.valueAsNumber = range[end];
    input.ariaValueText = `${points[range[end]][0]} seconds`;
  };
  return { element: make("label", { className: "slider" }, label, input), update };
}

/**
 * A point keeps only its largest lines. This is the most that any other can have held then.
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
 * @param {View} view
 */
function holders(timeline, lines, [from, to], peak, view) {
  const { points, resident } = timeline;
  const OPEN = 8;

  const doubts = new Map([from, to].map((at) => [at, mostUnnamed(timeline, at)]));
  const cell = (/** @type {number | undefined} */ held, /** @type {number} */ at) =>
    figureCell(held ?? (doubts.get(at) ? `≤ ${number(doubts.get(at) ?? 0)}` : 0));
  const cells = (
    /** @type {number | undefined} */ start,
    /** @type {number | undefined} */ end,
  ) => {
    if (from === to) return [cell(end, to)];
    const growth = (end ?? 0) - (start ?? 0);
    const doubt = start === undefined ? doubts.get(from) : end === undefined && doubts.get(to);
    const isRough = Number(doubt) > Math.abs(growth) / 100;
    return [
      cell(start, from),
      cell(end, to),
      figureCell((isRough ? "about " : "") + signed(growth)),
    ];
  };
  const rank = (/** @type {Line} */ line) =>
    (line.held[to] ?? 0) - (from === to ? 0 : (line.held[from] ?? 0));
  const live = lines
    .filter((line) => line.held[from] || line.held[to])
    .toSorted((a, b) => rank(b) - rank(a));

  const rows = live.map((line, index) => {
    const swatch = make("i", { className: "swatch" });
    swatch.style.background = line.colour;
    const choices = { group: "line", boxes: "", row: line.key, from: view.from, to: view.to };
    const opener = link(`holder-${index}`, linkTo(timeline.of, view, choices), line.place);
    const name = make("td", {}, swatch, code(line.title), " ", opener);
    return make("tr", {}, name, ...cells(line.held[from], line.held[to]));
  });
  const all = make(
    "tr",
    {},
    make("td", {}, muted("All lines")),
    ...cells(points[from][1], points[to][1]),
  );
  const inMemory = make(
    "tr",
    {},
    make("td", {}, muted("Resident memory")),
    ...cells(resident[from], resident[to]),
  );
  const totals = resident[from] && resident[to] ? [inMemory, all] : [all];
  const at = (/** @type {number} */ index) =>
    `At ${index === peak ? "the peak, " : ""}${number(points[index][0])} s`;
  const titles = from === to ? ["Live", at(to)] : ["Live", at(from), at(to), "Grew"];
  const columns = titles.map((title) => ({ title }));
  const rest = rows.slice(OPEN);
  const more = make(
    "details",
    {},
    make("summary", {}, `${rest.length} more`),
    table("more-holders", columns, rest),
  );
  return make(
    "div",
    {},
    table("holders", columns, [...rows.slice(0, OPEN), ...totals]),
    rest.length > 0 && more,
  );
}

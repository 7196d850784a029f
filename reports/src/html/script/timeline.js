// The chart of live bytes over time, stacked by source line. The user can select a moment or a
// range of time in it.

import { go } from "page/address";
import { number, size } from "page/amounts";
import { report } from "page/data";
import { button, controls, make, muted, part } from "page/dom";
import { COLOURS, holders, linesOf, OTHERS, swatch } from "page/holders";
import { view, watch } from "page/view";

/** @import { Timeline } from "page/data" */
/** @import { Line } from "page/holders" */

const SIZE = 1000;
const LINES_IN_LEGEND = 4;
/** A finger that has moved sideways by this many pixels is choosing a range. */
const LEAST_DRAG = 8;

/** @param {Timeline} timeline */
export function timelineChart(timeline) {
  const { points } = timeline;
  const lines = linesOf(timeline);
  const totals = points.map(([, bytes]) => bytes);
  const highest = Math.max(...totals, 1);
  const peak = Math.max(totals.indexOf(highest), 0);
  const duration = points[points.length - 1][0] || 1;
  const xs = points.map(([seconds]) => (SIZE * seconds) / duration);

  /** The indexes in `points` of the selection's start and end. Each defaults to the peak. */
  const chosen = () => {
    const indexes = [view.from, view.to].map((at) =>
      at && points[Number(at)] ? Number(at) : peak,
    );
    return indexes.toSorted((a, b) => a - b);
  };
  const title = `Live bytes over time${report.scenarios.length > 1 ? `, in ${timeline.of}` : ""}`;
  const key = (/** @type {Line} */ line) => make("span", {}, swatch(line), line.key);
  const isVisible = (/** @type {Line} */ { held }) =>
    held.some((bytes = 0) => bytes > highest / 100);
  const figure = make(
    "div",
    { className: "plot" },
    peakLabel(xs[peak]),
    axis("bottom", highest, size),
    picture(totals, lines, xs, highest, chosen),
    axis("left", duration, (seconds) => `${number(seconds)} s`),
  );
  // The table is folded until a moment is chosen, so that the rows below fit on the first screen.
  const fold = make(
    "details",
    { id: "moment" },
    make("summary", {}, "What held those bytes. Choose a moment, or drag over a range"),
    controls(
      slider("From", 0, points, chosen),
      slider("To", 1, points, chosen),
      button("to-peak", { from: "", to: "" }, "Go to the peak"),
    ),
    part(() => holders(timeline, lines, chosen(), peak)),
  );
  watch(fold, () => {
    if (view.from + view.to) fold.open = true;
  });
  const heading = make("h3", { id: "timeline", tabIndex: -1 }, title);
  const legend = lines.slice(0, LINES_IN_LEGEND).filter(isVisible).map(key);
  return make("section", {}, controls(heading, ...legend), figure, fold);
}

/**
 * An axis of the chart, with labels at round figures from zero to `most`.
 * @param {"left" | "bottom"} side The side that the labels' positions are measured from.
 * @param {number} most
 * @param {(figure: number) => string} text
 */
function axis(side, most, text) {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * ([1, 2, 5].find((factor) => most / (factor * power) <= 5) ?? 10);
  const element = make("div", { className: `axis from-${side}` });
  for (let tick = side === "left" ? 0 : 1; tick * step <= most; tick++) {
    const label = muted(text(tick * step));
    label.style[side] = `${(100 * tick * step) / most}%`;
    element.append(label);
  }
  return element;
}

/** A label above the chart, which points at the peak. @param {number} x */
function peakLabel(x) {
  const isOnTheRight = x > SIZE / 2;
  const label = make("span", { id: "peak" }, isOnTheRight ? "Peak ▼" : "▼ Peak");
  const offset = (100 * (isOnTheRight ? SIZE - x : x)) / SIZE;
  label.style.cssText = `${isOnTheRight ? "right" : "left"}:calc(${offset}% - 0.4em)`;
  return make("div", { className: "axis above" }, label);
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
 * @param {number[]} totals The live bytes at each point.
 * @param {Line[]} lines
 * @param {number[]} xs
 * @param {number} highest
 * @param {() => number[]} chosen
 */
function picture(totals, lines, xs, highest, chosen) {
  const area = (/** @type {number[]} */ tops, /** @type {string} */ fill) => {
    const edge = tops.map((bytes, index) => `${xs[index]},${SIZE * (1 - bytes / highest)}`);
    return shape("polygon", { points: `${xs[0]},${SIZE} ${edge.join(" ")} ${SIZE},${SIZE}`, fill });
  };
  const viewBox = `0 0 ${SIZE} ${SIZE}`;
  const chart = shape("svg", { class: "timeline", viewBox, preserveAspectRatio: "none" });
  Object.assign(chart, { role: "img", ariaLabel: "Live bytes over time, stacked by line" });
  let tops = totals.map(() => 0);
  // Each band reaches down to the axis, and lies behind the ones below it.
  for (const line of lines.slice(0, COLOURS.length)) {
    tops = tops.map((bytes, index) => bytes + (line.held[index] ?? 0));
    chart.prepend(area(tops, line.colour));
  }
  chart.prepend(area(totals, OTHERS));
  const marker = shape("rect", { height: SIZE });
  chart.append(marker);

  const nearest = (/** @type {PointerEvent} */ event) => {
    const { left, width } = chart.getBoundingClientRect();
    const distances = xs.map((x) => Math.abs(x - (SIZE * (event.clientX - left)) / width));
    return String(distances.indexOf(Math.min(...distances)));
  };
  // A touch may be the start of a scroll, so it selects only once it moves sideways or lifts.
  let drag = { from: "", gesture: "", x: 0, hasBegun: false };
  const choose = (/** @type {PointerEvent} */ event) => {
    drag.hasBegun = true;
    go({ from: drag.from, to: nearest(event) }, drag.gesture);
  };
  chart.onpointerdown = (event) => {
    chart.setPointerCapture(event.pointerId);
    const gesture = `drag ${event.timeStamp}`;
    drag = { from: nearest(event), gesture, x: event.clientX, hasBegun: false };
    if (event.pointerType !== "touch") choose(event);
  };
  chart.onpointermove = (event) => {
    const isDragging = drag.hasBegun || Math.abs(event.clientX - drag.x) >= LEAST_DRAG;
    if (chart.hasPointerCapture(event.pointerId) && isDragging) choose(event);
  };
  chart.onpointerup = (event) => {
    if (chart.hasPointerCapture(event.pointerId) && !drag.hasBegun) choose(event);
  };
  return watch(make("div", {}, chart), () => {
    const [from, to] = chosen();
    marker.setAttribute("x", String(xs[from]));
    marker.setAttribute("width", String(Math.max(xs[to] - xs[from], 0.5)));
  });
}

/**
 * A slider for one end of the chosen range. It pushes the other end along when they meet.
 * @param {string} label
 * @param {number} end
 * @param {Timeline["points"]} points
 * @param {() => number[]} chosen
 */
function slider(label, end, points, chosen) {
  const input = make("input", { type: "range", min: "0", max: String(points.length - 1) });
  input.oninput = () => {
    const [at, range] = [input.valueAsNumber, chosen()];
    const [from, to] = end === 0 ? [at, Math.max(at, range[1])] : [Math.min(at, range[0]), at];
    go({ from: String(from), to: String(to) }, label);
  };
  return watch(make("label", { className: "slider" }, label, input), () => {
    input.valueAsNumber = chosen()[end];
    input.ariaValueText = `${points[input.valueAsNumber][0]} seconds`;
  });
}

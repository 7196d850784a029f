// Live bytes over time, stacked by line. The reader chooses a moment or a range in it.

import { size } from "page/amounts";
import { button, controls, group, make, muted, number, part } from "page/dom";
import { COLOURS, holders, linesOf, OTHERS, swatch } from "page/holders";
import { go } from "page/view";

/** @import { Report, Timeline } from "page/data" */
/** @import { Part } from "page/dom" */
/** @import { Line } from "page/holders" */
/** @import { View } from "page/view" */

const SIZE = 1000;
const LINES_IN_LEGEND = 4;
/** A finger that has moved sideways by this many pixels is choosing a range. */
const LEAST_DRAG = 8;

/**
 * @param {Report} report
 * @param {Timeline} timeline
 */
export function timelineChart(report, timeline) {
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
  const title = `Live bytes over time${report.scenarios.length > 1 ? `, in ${timeline.of}` : ""}`;
  const key = (/** @type {Line} */ line) => make("span", {}, swatch(line), line.key);
  const isVisible = (/** @type {Line} */ { held }) =>
    held.some((bytes = 0) => bytes > highest / 100);
  const figure = group(
    make("div", { className: "plot" }),
    peakLabel(xs[peak]),
    axis("bottom", highest, size),
    picture(timeline, lines, xs, highest, chosen),
    axis("left", duration, (seconds) => `${number(seconds)} s`),
  );
  // The table is folded until a moment is chosen, so that the rows below fit on the first screen.
  const fold = group(
    make("details", { id: "moment" }),
    make("summary", {}, "What held those bytes. Choose a moment, or drag over a range"),
    controls(
      slider("From", 0, points, chosen),
      slider("To", 1, points, chosen),
      button("to-peak", { from: "", to: "" }, "Go to the peak"),
    ),
    part(["from", "to", "theme", "by"], (view) => [
      holders(timeline, lines, chosen(view), peak, view),
    ]),
  );
  const unfold = part(["from", "to"], (view) => {
    if (view.from || view.to) fold.element.toggleAttribute("open", true);
    return [];
  });
  const heading = make("h3", { id: "timeline", tabIndex: -1 }, title);
  const legend = lines.slice(0, LINES_IN_LEGEND).filter(isVisible).map(key);
  return group(make("section", {}), controls(heading, ...legend), figure, fold, unfold);
}

/**
 * Round figures up to `most`, each at its place along one side of the chart.
 * @param {"left" | "bottom"} side The one that their places are measured from.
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

/** It stands above the chart, and points at the peak. @param {number} x */
function peakLabel(x) {
  const isOnTheRight = x > SIZE / 2;
  const label = make("span", { id: "peak" }, isOnTheRight ? "Peak ▼" : "▼ Peak");
  const offset = (100 * (isOnTheRight ? SIZE - x : x)) / SIZE;
  label.style.cssText = `${isOnTheRight ? "right" : "left"}:calc(${offset}% - 0.4em)`;
  return make("div", { className: "above" }, label);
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
  // A finger may have come down to scroll, so it chooses only once it moves sideways or lifts.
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

// The flame graph. Each frame is a button, and the arrow keys move between them.

import { measureOf } from "page/data";
import {
  controls,
  group,
  make,
  matcher,
  muted,
  number,
  part,
  search,
  share,
  signed,
  toggle,
} from "page/dom";
import { Graph, MOST_LEVELS } from "page/graph";
import { go, parsePath } from "page/view";

/** @import { Sites } from "page/sites" */
/** @import { Branch } from "page/tree" */
/** @import { View } from "page/view" */

/** @typedef {{branch: Branch, left: number, width: number, level: number}} Box In pixels. */

const LEVEL_HEIGHT = 22;
const LETTER_WIDTH = 7.3;
const NARROWEST = 4;
/** Zooming in shows what this leaves out. */
const MOST_BOXES = 900;
const MOST_ANCESTORS = 3;
const MANY_SITES = 20_000;

/**
 * @param {Sites} sites
 * @param {Sites | null} before
 */
export function flameGraph(sites, before) {
  const plain = new Graph(sites, null);
  /** @type {Graph | undefined} */
  let difference;
  const picture = part(["by", "std", "zoom", "mark", "inverted", "diff"], (view) => {
    const width = document.querySelector("main")?.clientWidth ?? innerWidth;
    if (!before || !view.diff) return draw(plain, view, width);
    if (!before.knows(measureOf(view.by).key))
      return [muted("A baseline does not keep this measure for its sites.")];
    difference ??= new Graph(sites, before);
    return draw(difference, view, width);
  });
  if (sites.count > MANY_SITES) inSpareTime(plain.prepare(), picture.element);
  return group(
    make("section", {}),
    make("h3", {}, "Flame graph"),
    controls(
      search("Search the frames", "mark", {}),
      toggle("Invert", "inverted", { zoom: "" }),
      before && toggle("Difference", "diff", { zoom: "" }),
    ),
    picture,
  );
}

/**
 * @param {Graph} graph
 * @param {View} view
 * @param {number} fullWidth
 */
function draw(graph, view, fullWidth) {
  const measure = measureOf(view.by);
  const figures = graph.sites.columns[measure.key];
  const root = graph.root(Boolean(view.std), Boolean(view.inverted));
  const whole = root.sum(figures);
  if (whole === 0) return [muted(`There are no ${measure.unit}.`)];
  const asked = root.follow(parsePath(view.zoom));
  const zoomed = asked.sum(figures) > 0 ? asked : root;
  const sides = graph.isDifference ? graph.sides(measure.key) : null;
  const matches = matcher(view.mark);
  const isMarked = view.mark.trim() ? graph.names.all.map(({ labels }) => matches(labels[0])) : [];

  const labelsOf = (/** @type {Branch} */ branch) => graph.names.all[branch.key]?.labels ?? ["all"];
  const describe = (/** @type {Branch} */ branch) => {
    const name = labelsOf(branch)[0];
    if (!sides)
      return `${name}: ${number(branch.sum(figures))} ${measure.unit}, ${share(branch.sum(figures), whole)}`;
    const [was, now] = [branch.sum(sides.before), branch.sum(sides.after)];
    return `${name}: ${number(was)} -> ${number(now)} ${measure.unit} (${signed(now - was)})`;
  };
  const status = make("output", { className: "status" }, describe(zoomed));
  const boxes = layOut(zoomed, figures, fullWidth);
  const buttons = boxes.map((box) => {
    const { branch } = box;
    const element = frameButton(box, labelsOf(branch), fullWidth);
    element.className = isMarked[branch.key] ? "match" : (graph.names.all[branch.key]?.sort ?? "");
    if (sides && !isMarked[branch.key])
      element.style.background = tint(branch.sum(sides.before), branch.sum(sides.after));
    element.ariaLabel = describe(branch);
    element.onfocus = element.onpointerenter = () =>
      status.replaceChildren(element.ariaLabel ?? "");
    element.onkeydown = (event) => {
      const next = buttons[neighbour(boxes, box, event.key)];
      if (!next) return;
      event.preventDefault();
      next.focus();
    };
    element.tabIndex = branch === zoomed ? 0 : -1;
    if (branch === zoomed) element.id = "zoomed";
    return element;
  });

  const picture = make(
    "div",
    { className: "flame", role: "group", ariaLabel: "Flame graph" },
    ...buttons,
  );
  picture.style.height = `${(boxes[boxes.length - 1].level + 1) * LEVEL_HEIGHT}px`;
  const found =
    isMarked.length > 0 &&
    `${share(graph.sumThrough(root, isMarked, figures), whole)} is under frames that match.`;
  return [legend(graph), found && make("p", { id: "matched" }, found), status, picture];
}

/**
 * Takes steps for a few milliseconds at a time, for as long as `owner` is on the page.
 * @param {Iterator<void>} steps
 * @param {HTMLElement} owner
 * @param {number} delay
 */
function inSpareTime(steps, owner, delay = 200) {
  setTimeout(() => {
    const end = performance.now() + 8;
    while (performance.now() < end) {
      if (!owner.isConnected || steps.next().done) return;
    }
    inSpareTime(steps, owner, 0);
  }, delay);
}

/**
 * Level by level, and from left to right.
 * @param {Branch} zoomed
 * @param {ArrayLike<number>} figures
 * @param {number} fullWidth
 */
function layOut(zoomed, figures, fullWidth) {
  const above = [];
  for (let at = zoomed.parent; at; at = at.parent) {
    if (above.length < MOST_ANCESTORS || !at.parent) above.push(at);
  }
  /** @type {Box[]} */
  const boxes = [...above.toReversed(), zoomed].map((branch, level) => ({
    branch,
    left: 0,
    width: fullWidth,
    level,
  }));
  const scale = fullWidth / zoomed.sum(figures);
  // The list grows while it is read.
  for (let index = above.length; index < boxes.length && boxes.length < MOST_BOXES; index++) {
    const { branch, level } = boxes[index];
    if (level >= above.length + MOST_LEVELS) break;
    let { left } = boxes[index];
    const children = branch.children.map((child) => ({ child, width: child.sum(figures) * scale }));
    const wide = children.filter(({ width }) => width >= NARROWEST);
    for (const { child, width } of wide.toSorted((a, b) => b.width - a.width)) {
      boxes.push({ branch: child, left, width, level: level + 1 });
      left += width;
    }
  }
  return boxes;
}

/**
 * @param {Box} box
 * @param {string[]} labels
 * @param {number} fullWidth
 */
function frameButton({ branch, left, width, level }, labels, fullWidth) {
  const room = (width - 4) / LETTER_WIDTH;
  const label = labels.find((text) => text.length <= room) ?? labels[labels.length - 1];
  const onclick = (/** @type {Event} */ event) => {
    // The focus then returns to this frame, in its new place.
    document.getElementById("zoomed")?.removeAttribute("id");
    if (event.target instanceof Element) event.target.id = "zoomed";
    go({ zoom: branch.path.join(".") });
  };
  const element = make("button", { onclick }, room >= 3 && label);
  const percent = (/** @type {number} */ pixels) => `${(100 * pixels) / fullWidth}%`;
  element.style.cssText = `left:${percent(left)};width:${percent(width)};top:${level * LEVEL_HEIGHT}px`;
  return element;
}

/**
 * @param {number} before
 * @param {number} after
 */
function tint(before, after) {
  const change = (after - before) / Math.max(before, after);
  const strength = Math.abs(change) < 1e-9 ? 0 : 35 + 65 * Math.abs(change);
  return `color-mix(in srgb, var(${change > 0 ? "--rose" : "--fell"}) ${strength}%, var(--library))`;
}

/**
 * The index of the box that a key leads to, or -1.
 * @param {Box[]} boxes
 * @param {Box} from
 * @param {string} key
 */
function neighbour(boxes, from, key) {
  switch (key) {
    case "ArrowLeft":
      return boxes.indexOf(from) - 1;
    case "ArrowRight":
      return boxes.indexOf(from) + 1;
    case "ArrowDown":
      return boxes.findIndex(({ level, left }) => level === from.level + 1 && left >= from.left);
    case "ArrowUp":
      return boxes.findLastIndex(
        ({ level, left }) => level === from.level - 1 && left <= from.left,
      );
    default:
      return -1;
  }
}

/** @param {Graph} graph */
function legend(graph) {
  const sorts = graph.isDifference
    ? { rose: "more than before", fell: "less than before", library: "the same" }
    : { own: "your code", library: "dependencies", type: "the type allocated" };
  const item = (/** @type {string[]} */ [sort, text]) =>
    make("span", {}, make("i", { className: `swatch ${sort}` }), text);
  const hint = graph.isDifference ? "Widths are both runs together." : "Choose a frame to zoom in.";
  return make("div", { className: "controls muted" }, ...Object.entries(sorts).map(item), hint);
}

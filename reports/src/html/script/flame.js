// The flame graph. Each frame is a button, and the arrow keys move between them.

import { amount, brief, difference as changeText, exact } from "page/amounts";
import { measureOf } from "page/data";
import {
  button,
  controls,
  group,
  make,
  matcher,
  muted,
  number,
  part,
  search,
  share,
  toggle,
} from "page/dom";
import { Graph } from "page/graph";
import { layOut, neighbour } from "page/layout";
import { Matches } from "page/matches";
import { go, parsePath } from "page/view";

/** @import { Measure } from "page/data" */
/** @import { Box } from "page/layout" */
/** @import { Sites } from "page/sites" */
/** @import { Branch } from "page/tree" */
/** @import { View } from "page/view" */

const LEVEL_HEIGHT = 22;
const LETTER_WIDTH = 7.3;
const MATCHES_LISTED = 8;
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
      return [muted("The earlier sites do not have this measure.")];
    difference ??= new Graph(sites, before);
    return draw(difference, view, width);
  });
  function* prepare() {
    if (before) {
      difference ??= new Graph(sites, before);
      yield* difference.prepare(false);
    }
    yield* plain.prepare(false);
    yield* plain.prepare(true);
  }
  if (sites.count > MANY_SITES) inSpareTime(prepare(), picture.element);
  return group(
    make("section", {}),
    make("h3", { id: "flame", tabIndex: -1 }, "Flame graph"),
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
  if (whole === 0) return [muted(`The rows above have nothing under "${measure.title}".`)];
  const asked = root.follow(parsePath(view.zoom));
  const zoomed = asked.sum(figures) > 0 ? asked : root;
  const sides = graph.isDifference ? graph.sides(measure.key) : null;
  const matches = matcher(view.mark);
  const isMarked = view.mark.trim() ? graph.names.all.map(({ labels }) => matches(labels[0])) : [];
  const found = isMarked.length > 0 ? new Matches(root, isMarked, figures) : null;

  const labelsOf = (/** @type {Branch} */ branch) => graph.names.all[branch.key]?.labels ?? ["all"];
  const describe = (/** @type {Branch} */ branch) => {
    const name = labelsOf(branch)[0];
    const sum = branch.sum(figures);
    // A time is a share already.
    const ofWhole = measure.key === "time" ? "" : `, ${share(sum, whole)}`;
    if (!sides) return `${name}: ${amount(measure.key, sum)}${ofWhole}`;
    const [was, now] = [branch.sum(sides.before), branch.sum(sides.after)];
    const earlier = measure.key === "time" ? brief("time", was) : number(was);
    return `${name}: ${earlier} -> ${exact(measure.key, now)} (${changeText(measure.key, now - was)})`;
  };
  const status = make("output", { className: "status" }, describe(zoomed));
  const changeOf = (/** @type {Branch} */ branch) =>
    sides ? Math.abs(branch.sum(sides.after) - branch.sum(sides.before)) : 0;
  const boxes = layOut(
    zoomed,
    figures,
    (branch) => found?.within(branch) ?? changeOf(branch),
    fullWidth,
  );
  const buttons = boxes.map((box) => {
    const { branch } = box;
    const element = frameButton(box, labelsOf(branch), fullWidth);
    element.className = isMarked[branch.key] ? "match" : (graph.names.all[branch.key]?.sort ?? "");
    if (sides && !isMarked[branch.key])
      element.style.background = tint(branch.sum(sides.before), branch.sum(sides.after));
    element.ariaLabel = describe(branch);
    // A pointer at rest also enters frames, when the arrow keys scroll them under it.
    element.onfocus = element.onpointermove = () => status.replaceChildren(element.ariaLabel ?? "");
    element.onkeydown = (event) => {
      const next = buttons[neighbour(boxes, box, event.key)];
      if (!next) return;
      event.preventDefault();
      next.focus();
    };
    element.tabIndex = branch === zoomed ? 0 : -1;
    return element;
  });

  const picture = make(
    "div",
    { className: "flame", role: "group", ariaLabel: "Flame graph" },
    ...buttons,
  );
  picture.onkeydown = ({ key }) => {
    if (key === "Escape") go({ zoom: zoomed.wider.path.join(".") });
  };
  picture.style.height = `${(boxes[boxes.length - 1].level + 1) * LEVEL_HEIGHT}px`;
  return [legend(graph), found && listOf(found, graph, measure.key, whole), picture, status];
}

/**
 * The largest matches. Each zooms to where it is.
 * @param {Matches} found
 * @param {Graph} graph
 * @param {Measure} measure
 * @param {number} whole
 */
function listOf(found, { names }, measure, whole) {
  const buttons = found.all.slice(0, MATCHES_LISTED).map((match, index) => {
    const zoom = found.pathTo(match).join(".");
    const name = names.all[match.key].labels[0];
    return button(`match-${index}`, { zoom }, `${name} `, muted(brief(measure, match.sum)));
  });
  const rest = found.all.length - buttons.length;
  const text = `${share(found.sum, whole)} is under frames that match. Narrow ones are widened.`;
  return make(
    "div",
    {},
    make("p", { id: "matched" }, buttons.length > 0 ? text : "No frame matches."),
    make(
      "div",
      { className: "choice controls" },
      ...buttons,
      rest > 0 && muted(`and ${number(rest)} more`),
    ),
  );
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
 * @param {Box} box
 * @param {string[]} labels
 * @param {number} fullWidth
 */
function frameButton({ branch, left, width, level }, labels, fullWidth) {
  const room = (width - 4) / LETTER_WIDTH;
  const label = labels.find((text) => text.length <= room) ?? labels[labels.length - 1];
  const zoom = branch.path.join(".");
  const element = button(`frame-${zoom}`, { zoom }, room >= 3 && label);
  element.dataset.heir = '.flame [tabindex="0"]';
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

/** @param {Graph} graph */
function legend(graph) {
  const sorts = graph.isDifference
    ? { rose: "more than before", fell: "less than before", library: "the same" }
    : { own: "your code", library: "dependencies", type: "the type allocated" };
  const item = (/** @type {string[]} */ [sort, text]) =>
    make("span", {}, make("i", { className: `swatch ${sort}` }), text);
  const hint = graph.isDifference
    ? "Widths are both runs together. A narrow frame that changed is widened."
    : "Choose a frame to zoom in. Escape zooms out.";
  return make("div", { className: "controls muted" }, ...Object.entries(sorts).map(item), hint);
}

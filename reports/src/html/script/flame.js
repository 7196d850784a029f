// The flame graph. Each frame is a button, and the arrow keys move between them.

import { go, parsePath } from "page/address";
import { amount, brief, difference, exact, number, share, unrounded } from "page/amounts";
import { report } from "page/data";
import { button, controls, make, matcher, muted, part, search, toggle } from "page/dom";
import { Graph, names } from "page/graph";
import { layOut, neighbour } from "page/layout";
import { Matches } from "page/matches";
import { view } from "page/view";

/** @import { Box } from "page/layout" */
/** @import { Sites } from "page/sites" */
/** @import { Branch } from "page/tree" */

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
  let joined;
  const bothRuns = () => (joined ??= new Graph(sites, before));
  const picture = part(() => {
    if (!before || !view.diff) return draw(plain);
    if (!before.knows(view.by)) return [muted("The earlier sites do not have this measure.")];
    return draw(bothRuns());
  });
  function* prepare() {
    if (before) yield* bothRuns().prepare(false);
    yield* plain.prepare(false);
    yield* plain.prepare(true);
  }
  if (sites.count > MANY_SITES) inSpareTime(prepare(), picture);
  const bar = controls(
    search("Search the frames", "mark", {}),
    toggle("Invert", "inverted", { zoom: "" }),
    before && toggle("Difference", "diff", { zoom: "" }),
  );
  return make(
    "section",
    {},
    make("h3", { id: "flame", tabIndex: -1 }, "Flame graph"),
    bar,
    picture,
  );
}

/** @param {Branch} branch */
const labelsOf = (branch) => names[branch.key]?.labels ?? ["all"];

/** @param {Graph} graph */
function draw(graph) {
  const { by } = view;
  const figures = graph.sites.columns[by];
  const root = graph.root(Boolean(view.std), Boolean(view.inverted));
  const whole = root.sum(figures);
  const title = report.measures.find(({ key }) => key === by)?.title;
  if (whole === 0) return [muted(`The rows above have nothing under "${title}".`)];
  const asked = root.follow(parsePath(view.zoom));
  const zoomed = asked.sum(figures) > 0 ? asked : root;
  const sides = graph.isDifference ? graph.sides(by) : null;
  const matches = matcher(view.mark);
  const isMarked = view.mark.trim() ? names.map(({ labels }) => matches(labels[0])) : [];
  const found = isMarked.length > 0 ? new Matches(root, isMarked, figures) : null;

  const describe = (/** @type {Branch} */ branch) => {
    const name = labelsOf(branch)[0];
    const sum = branch.sum(figures);
    // A time is a share already.
    const ofWhole = by === "time" ? "" : `, ${share(sum, whole)}`;
    if (!sides) return `${name}: ${amount(by, sum)}${ofWhole}`;
    const [was, now] = [branch.sum(sides.before), branch.sum(sides.after)];
    return `${name}: ${unrounded(by, was)} -> ${exact(by, now)} (${difference(by, now - was)})`;
  };
  const status = make("output", { className: "status" }, describe(zoomed));
  const changeOf = (/** @type {Branch} */ branch) =>
    sides ? Math.abs(branch.sum(sides.after) - branch.sum(sides.before)) : 0;
  const boxes = layOut(zoomed, figures, (it) => found?.within(it) ?? changeOf(it), view.width);
  const buttons = boxes.map((box) => {
    const { branch } = box;
    const element = frameButton(box);
    element.className = isMarked[branch.key] ? "match" : (names[branch.key]?.sort ?? "");
    if (sides && !isMarked[branch.key])
      element.style.background = tint(branch.sum(sides.before), branch.sum(sides.after));
    element.ariaLabel = describe(branch);
    // Not `pointerenter`, which also fires when arrow keys scroll a frame under a still pointer.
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

  const picture = make("div", { className: "flame", role: "group", ariaLabel: "Flame graph" });
  picture.append(...buttons);
  picture.onkeydown = ({ key }) => {
    if (key === "Escape") go({ zoom: zoomed.wider.path.join(".") });
  };
  picture.style.height = `${(boxes[boxes.length - 1].level + 1) * LEVEL_HEIGHT}px`;
  return [legend(graph), ...(found ? listOf(found, whole) : []), picture, status];
}

/**
 * Buttons for the largest frames that a search found. Each zooms in on its frame.
 * @param {Matches} found
 * @param {number} whole
 */
function listOf(found, whole) {
  const buttons = found.all.slice(0, MATCHES_LISTED).map((match, index) => {
    const zoom = found.pathTo(match).join(".");
    const name = names[match.key].labels[0];
    return button(`match-${index}`, { zoom }, `${name} `, muted(brief(view.by, match.sum)));
  });
  const rest = found.all.length - buttons.length;
  const text = `${share(found.sum, whole)} is under frames that match. Narrow ones are widened.`;
  const more = rest > 0 && muted(`and ${number(rest)} more`);
  return [
    make("p", { id: "matched" }, buttons.length > 0 ? text : "No frame matches."),
    make("div", { className: "choice controls" }, ...buttons, more),
  ];
}

/**
 * Runs `steps` for a few milliseconds at a time, for as long as `owner` is on the page.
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

/** @param {Box} box */
function frameButton({ branch, left, width, level }) {
  const labels = labelsOf(branch);
  const room = (width - 4) / LETTER_WIDTH;
  const label = labels.find((text) => text.length <= room) ?? labels[labels.length - 1];
  const zoom = branch.path.join(".");
  const element = button(`frame-${zoom}`, { zoom }, room >= 3 && label);
  element.dataset.heir = '.flame [tabindex="0"]';
  const percent = (/** @type {number} */ pixels) => `${(100 * pixels) / view.width}%`;
  element.style.cssText = `left:${percent(left)};width:${percent(width)};top:${level * LEVEL_HEIGHT}px`;
  return element;
}

/**
 * A frame's colour when two runs are compared.
 * @type {(before: number, after: number) => string}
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

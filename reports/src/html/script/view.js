// The view: everything that the user has chosen, such as the scenario, measure and sort order. Each
// part of the page is redrawn when a choice that it read has changed.

import { report } from "page/data";

export const DEFAULTS = {
  scenario: "",
  theme: "",
  // The list of scenarios. Its filter also decides which scenarios go into their sum.
  find: "",
  finding: "",
  order: "",
  list: "0",
  // The open scenario, or the sum.
  by: report.measures[0].key,
  part: "steady",
  code: "",
  boxes: "",
  std: "",
  // The table of the open scenario or sum.
  group: report.grouping,
  q: "",
  sort: "",
  // If no page is chosen, the table shows the page that has the open row.
  page: "",
  row: "",
  within: "0",
  lines: "0",
  reach: "0",
  via: "",
  callers: "0",
  // The flame graph.
  zoom: "",
  mark: "",
  inverted: "",
  diff: "",
  // The timeline.
  from: "",
  to: "",
};

/** @typedef {typeof DEFAULTS} View */
/** @typedef {keyof View} Key */

/** The changes that close the open row, and reset the choices made inside it. */
export const CLOSED = { row: "", within: "0", lines: "0", reach: "0", via: "", callers: "0" };
/** A value for `view.row` that opens whichever row comes first. */
export const FIRST_ROW = "*";

const shown = { ...DEFAULTS, width: 0 };
/**
 * The properties of `view` that the running `watch` callback has read so far, with their values.
 * @type {Map<Key, unknown> | undefined}
 */
let reading;
/** @type {WeakMap<Element, () => void>} */
const updates = new WeakMap();

/**
 * The user's current choices, and the page's width. Each read is recorded in `reading`, so that
 * `watch` knows which choices a part of the page depends on.
 */
export const view = new Proxy(shown, {
  get(_, /** @type {Key} */ key) {
    reading?.set(key, shown[key]);
    return shown[key];
  },
});

/** @param {View} next */
export function setView(next) {
  Object.assign(shown, next, { width: document.querySelector("main")?.clientWidth });
}

/**
 * Calls `update` at once, and again whenever something that it read of the view has changed.
 * @template {HTMLElement} Watched
 * @param {Watched} element It is updated only while it is on the page.
 * @param {() => void} update
 */
export function watch(element, update) {
  /** @type {typeof reading} */
  let inputs;
  const updateIfStale = () => {
    if (inputs && [...inputs].every(([key, value]) => shown[key] === value)) return;
    const outer = reading;
    reading = inputs = new Map();
    update();
    reading = outer;
  };
  element.dataset.watched = "";
  updates.set(element, updateIfStale);
  updateIfStale();
  return element;
}

/** Brings the page up to date. Outer parts come first, since they may replace inner ones. */
export function redraw() {
  for (const element of document.querySelectorAll("[data-watched]")) {
    if (element.isConnected) updates.get(element)?.();
  }
}

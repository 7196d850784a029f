// All that the reader has chosen. It lives in the URL, so that a link and Back both work.

import { MEASURES, USUAL_GROUPING } from "page/data";
import { currentSpot } from "page/focus";

/** @import { Spot } from "page/focus" */

const DEFAULTS = {
  scenario: "",
  theme: "",
  // The list of scenarios. Its filter narrows the sum too.
  find: "",
  finding: "",
  order: "",
  list: "0",
  // The open scenario, or the sum.
  by: String(MEASURES[0].key),
  part: "steady",
  code: "",
  boxes: "",
  std: "",
  // Its table.
  group: USUAL_GROUPING,
  q: "",
  sort: "",
  // With none chosen, it is the page that has the open row.
  page: "",
  row: "",
  within: "0",
  lines: "0",
  reach: "0",
  via: "",
  callers: "0",
  // Its flame graph.
  zoom: "",
  mark: "",
  inverted: "",
  diff: "",
  // Its timeline.
  from: "",
  to: "",
};

/** @typedef {typeof DEFAULTS} View */
/** @typedef {keyof View} Key */
/** @typedef {{by: "control"} | {by: "link", address: string} | {by: "history", spot: Spot}} Arrival */

/** No row is open, and nothing is left of what was chosen in one. */
export const CLOSED = { row: "", within: "0", lines: "0", reach: "0", via: "", callers: "0" };
/** As `row`, it opens whichever row comes first. */
export const FIRST_ROW = "*";

const KEYS = /** @type {Key[]} */ (Object.keys(DEFAULTS));
const SCENARIO = "#s/";

export const currentView = () => viewAt(location.hash, {});

/**
 * @param {string} address
 * @param {Partial<View>} kept For what the address leaves unsaid.
 * @returns {View}
 */
function viewAt(address, kept) {
  const [path, query] = address.split("?");
  const parameters = new URLSearchParams(query);
  const view = { ...DEFAULTS, ...kept };
  for (const key of KEYS) view[key] = parameters.get(key) ?? view[key];
  // Unlike `decodeURIComponent`, this takes a name that was typed badly.
  const name = new URLSearchParams(`name=${path.slice(SCENARIO.length)}`).get("name");
  view.scenario = path.startsWith(SCENARIO) ? (name ?? "") : "";
  return view;
}

/** @param {View} view */
function addressOf(view) {
  const parameters = new URLSearchParams();
  for (const key of KEYS) {
    if (key !== "scenario" && view[key] !== DEFAULTS[key]) parameters.set(key, view[key]);
  }
  const name = encodeURIComponent(view.scenario).replaceAll("%2F", "/");
  const path = name ? SCENARIO + name : "#";
  return parameters.size > 0 ? `${path}?${parameters}` : path;
}

/**
 * A link that opens a scenario, and keeps the choices that mean the same in any.
 * @param {string} scenario Empty for the whole run.
 * @param {View} view
 * @param {Partial<View>} [choices]
 */
export function linkTo(scenario, { theme, by, group, boxes }, choices) {
  return addressOf({ ...DEFAULTS, scenario, theme, by, group, boxes, ...choices });
}

/** @type {string | undefined} */
let lastGesture;
/** @type {(view: View, arrival: Arrival) => void} */
let listener = () => {};

/**
 * Takes a step that Back undoes, with the reader's place.
 * @param {string} address
 * @param {Spot | null} spot Where Forward then leads, if not to what the address names.
 */
function push(address, spot) {
  if (address === addressOf(currentView())) return;
  history.replaceState(currentSpot(), "");
  history.pushState(spot, "", address);
}

/**
 * @param {Partial<View>} changes
 * @param {string} [gesture] Changes in a row with one gesture, as in typing, are one step for Back.
 */
export function go(changes, gesture) {
  const address = addressOf({ ...currentView(), ...changes });
  if (gesture !== undefined && gesture === lastGesture) {
    history.replaceState(history.state, "", address);
  } else {
    push(address, currentSpot());
  }
  lastGesture = gesture;
  listener(currentView(), { by: "control" });
}

/**
 * Follows a link. The theme and the list of scenarios stay as they are.
 * @param {string} address
 * @param {Partial<View>} usual For what the address leaves unsaid.
 */
export function follow(address, usual) {
  const { theme, find, finding, order, list } = currentView();
  push(addressOf(viewAt(address, { theme, find, finding, order, list, ...usual })), null);
  lastGesture = undefined;
  listener(currentView(), { by: "link", address });
}

/** @param {typeof listener} show */
export function onChange(show) {
  listener = show;
  // The browser would scroll before the view that it scrolls in is drawn.
  history.scrollRestoration = "manual";
  addEventListener("popstate", ({ state }) => {
    lastGesture = undefined;
    const address = location.hash;
    show(currentView(), state ? { by: "history", spot: state } : { by: "link", address });
  });
}

/** @param {string} text Such as `3.14.15`. */
export function parsePath(text) {
  return text ? text.split(".").map(Number) : [];
}

// Keeps the user's choices (the view) in the URL, so that links and the Back button both work.

import { report } from "page/data";
import { currentSpot } from "page/focus";
import { DEFAULTS, view } from "page/view";

/** @import { Spot } from "page/focus" */
/** @import { Key, View } from "page/view" */
/** @typedef {{by: "control"} | {by: "link", address: string} | {by: "history", spot: Spot}} Arrival */

const KEYS = /** @type {Key[]} */ (Object.keys(DEFAULTS));
const SCENARIO = "#s/";

export const currentView = () => viewAt(location.hash, {});

/**
 * @param {string} address
 * @param {Partial<View>} kept The choices to use where the address has none.
 * @returns {View}
 */
function viewAt(address, kept) {
  const [path, query] = address.split("?");
  const chosen = { ...DEFAULTS, ...kept, ...Object.fromEntries(new URLSearchParams(query)) };
  // Unlike `decodeURIComponent`, this does not throw on a malformed `%` escape.
  const name = new URLSearchParams(`name=${path.slice(SCENARIO.length)}`).get("name");
  chosen.scenario = path.startsWith(SCENARIO) ? (name ?? "") : "";
  // A link may ask for a measure or a grouping that this report does not have.
  if (!report.measures.some(({ key }) => key === chosen.by)) chosen.by = DEFAULTS.by;
  if (!Object.hasOwn(report.origins[0]?.keys ?? {}, chosen.group)) chosen.group = DEFAULTS.group;
  return chosen;
}

/** @param {View} chosen */
function addressOf(chosen) {
  const parameters = new URLSearchParams();
  for (const key of KEYS) {
    if (key !== "scenario" && chosen[key] !== DEFAULTS[key]) parameters.set(key, chosen[key]);
  }
  const name = encodeURIComponent(chosen.scenario).replaceAll("%2F", "/");
  const path = name ? SCENARIO + name : "#";
  return parameters.size > 0 ? `${path}?${parameters}` : path;
}

/**
 * A link that opens a scenario, and keeps the theme, measure, grouping and "Only boxes".
 * @param {string} scenario Empty for the whole run.
 * @param {Partial<View>} [choices]
 */
export function linkTo(scenario, choices) {
  const { theme, by, group, boxes } = view;
  return addressOf({ ...DEFAULTS, scenario, theme, by, group, boxes, ...choices });
}

/** @type {string | undefined} */
let lastGesture;
/** @type {(arrival: Arrival) => void} */
let listener = () => {};

/**
 * Goes to an address, and saves the focus and the scroll position for Back.
 * @param {string} address
 * @param {Spot | null} spot Where Forward returns to. Null means whatever the address names.
 */
function push(address, spot) {
  if (address === addressOf(currentView())) return;
  history.replaceState(currentSpot(), "");
  history.pushState(spot, "", address);
}

/**
 * @param {Partial<View>} changes
 * @param {string} [gesture] Back undoes all the changes of one gesture, such as typing, at once.
 */
export function go(changes, gesture) {
  const address = addressOf({ ...currentView(), ...changes });
  if (gesture !== undefined && gesture === lastGesture) {
    history.replaceState(history.state, "", address);
  } else {
    push(address, currentSpot());
  }
  lastGesture = gesture;
  listener({ by: "control" });
}

/**
 * Follows a link. The theme and the list of scenarios stay as they are.
 * @param {string} address
 * @param {Partial<View>} usual The choices to use where the address has none.
 */
export function follow(address, usual) {
  const { theme, find, finding, order, list } = currentView();
  push(addressOf(viewAt(address, { theme, find, finding, order, list, ...usual })), null);
  lastGesture = undefined;
  listener({ by: "link", address });
}

/** @param {typeof listener} show */
export function onChange(show) {
  listener = show;
  // Left to itself, the browser would restore the scroll position before the page is redrawn.
  history.scrollRestoration = "manual";
  addEventListener("popstate", ({ state }) => {
    lastGesture = undefined;
    const address = location.hash;
    show(state ? { by: "history", spot: state } : { by: "link", address });
  });
}

/** @param {string} text Such as `3.14.15`. */
export const parsePath = (text) => (text ? text.split(".").map(Number) : []);

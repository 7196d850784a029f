// All that the reader has chosen. It lives in the URL, so that a link and Back both work.

const DEFAULTS = {
  scenario: "",
  theme: "",
  // The list of scenarios.
  find: "",
  order: "",
  list: "0",
  // The open scenario.
  by: "allocs",
  part: "steady",
  std: "",
  // Its table.
  group: "line",
  q: "",
  sort: "",
  page: "0",
  row: "",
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

const KEYS = /** @type {Key[]} */ (Object.keys(DEFAULTS));
const SCENARIO = "#s/";

/** @returns {View} */
export function currentView() {
  const [path, query] = location.hash.split("?");
  const parameters = new URLSearchParams(query);
  const view = { ...DEFAULTS };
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
 * @param {string} scenario
 * @param {View} view
 */
export function linkTo(scenario, { theme, find, order, list, by, group }) {
  return addressOf({ ...DEFAULTS, scenario, theme, find, order, list, by, group });
}

/** @type {string | undefined} */
let lastGesture;

/**
 * @param {Partial<View>} changes
 * @param {string} [gesture] Changes in a row with one gesture, as in typing, are one step for Back.
 */
export function go(changes, gesture) {
  const address = addressOf({ ...currentView(), ...changes });
  if (gesture !== undefined && gesture === lastGesture) {
    history.replaceState(null, "", address);
  } else if (address !== addressOf(currentView())) {
    history.pushState(null, "", address);
  }
  lastGesture = gesture;
  dispatchEvent(new Event("viewchange"));
}

/** @param {(view: View, isNavigation: boolean) => void} listener */
export function onChange(listener) {
  addEventListener("viewchange", () => listener(currentView(), false));
  addEventListener("popstate", () => {
    lastGesture = undefined;
    listener(currentView(), true);
  });
}

/** @param {string} text Such as `3.14.15`. */
export function parsePath(text) {
  return text ? text.split(".").map(Number) : [];
}

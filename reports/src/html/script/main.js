// Keeps the page in step with the URL.

import { currentView, follow, go, onChange } from "page/address";
import { report, unpackScenario, unpackSplit, unpackSum } from "page/data";
import { make } from "page/dom";
import { oneScenario } from "page/explorer";
import { isFiltered } from "page/filter";
import { currentSpot, returnTo, reveal } from "page/focus";
import { scenarioList } from "page/scenarios";
import { sumOfScenarios } from "page/sum";
import { FIRST_ROW, redraw, setView, view } from "page/view";

const hasSum = report.scenarios.length > 1;
const slot = make("div", {});
/**
 * The section for the sum of all scenarios. It is cached, since it is the slowest to draw.
 * @type {HTMLElement}
 */
let sum;
/** The name of the scenario being shown, or empty for the whole run. @type {string} */
let open;

/** Unpacks a scenario or the sum, and returns the function that draws it. @param {string} name */
async function unpackSection(name) {
  if (name === "" && hasSum) {
    const details = sum ? null : await unpackSum();
    return () => (details ? (sum = sumOfScenarios(details)) : sum);
  }
  const index = report.scenarios.findIndex((one) => name === "" || one.name === name);
  const notice = name && `This run has no scenario ${name}.`;
  if (index < 0) return () => make("p", { id: "opened", tabIndex: -1 }, notice);
  const details = await unpackScenario(index);
  return () => oneScenario(details, index);
}

/** @param {import("page/address").Arrival} arrival */
async function show(arrival) {
  const [address, asked] = [location.hash, currentView()];
  const drawSection = asked.scenario !== open && (await unpackSection(asked.scenario));
  if (asked.scenario === "" && hasSum && isFiltered(asked)) await unpackSplit();
  // The user may have moved to another view while the data was unpacked.
  if (address !== location.hash) return;
  const spot = currentSpot();
  document.documentElement.style.colorScheme = asked.theme;
  setView(asked);
  if (drawSection) slot.replaceChildren(drawSection());
  open = asked.scenario;
  if (!slot.isConnected) {
    const sections = [slot, hasSum ? scenarioList() : ""];
    // If a comparison found changes, the list of scenarios that shows them goes first.
    if (report.scenarios.some(({ status }) => status !== null)) sections.reverse();
    document.getElementById("app")?.append(...sections);
  }
  redraw();

  if (arrival.by === "control") {
    returnTo(spot);
  } else if (arrival.by === "history") {
    scrollTo(0, arrival.spot.scrolled);
    returnTo(arrival.spot);
  } else {
    const element = destination(arrival.address);
    reveal(element, element?.matches("button") ? document.getElementById("opened") : null);
  }
}

/**
 * The element to scroll to after following a link to `address`, or null if there is none.
 * @param {string} address Used in place of `view`, which also has choices that were made earlier.
 */
function destination(address) {
  const parameters = new URLSearchParams(address.split("?")[1]);
  const names = (/** @type {string[]} */ ...keys) => keys.some((key) => parameters.get(key));
  const candidates = [
    names("zoom", "mark", "inverted", "diff") && "#flame",
    view.row && '[aria-expanded="true"]',
    names("from", "to") && "#timeline",
    !view.scenario && names("find", "finding", "order", "list") && "#listed",
    "#opened",
  ];
  const found = candidates.map((selector) => selector && document.querySelector(selector));
  return found.find((element) => element instanceof Element) ?? null;
}

function switchTheme() {
  const { theme } = view;
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  go({ theme: isDark ? "light" : "dark" });
}

/** @param {MouseEvent} event */
function onClick(event) {
  const link = event.target instanceof Element && event.target.closest('a[href^="#"]');
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!(link instanceof HTMLAnchorElement) || opensElsewhere) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  // A link from outside `#app`, such as the verdict's, opens its scenario's first row by default.
  // If it leads to the sum instead, it clears the filters, since it is about the whole run.
  const usual = link.hash.startsWith("#s/") ? { row: FIRST_ROW } : { find: "", finding: "" };
  follow(link.hash, link.closest("#app") ? {} : usual);
}

// Each link gets an id, so that Back can return the focus to it.
for (const [index, link] of document.querySelectorAll("main a").entries())
  link.id = `link-${index}`;
document.querySelector("header")?.append(make("button", { onclick: switchTheme }, "Light or dark"));
document.addEventListener("click", onClick);
addEventListener("resize", () => show({ by: "control" }));
onChange(show);
// A URL that only chooses a theme or a measure does not scroll to any part of the page.
const leadsSomewhere = currentView().scenario || /[?&](?!theme=|by=)/.test(location.hash);
await show(leadsSomewhere ? { by: "link", address: location.hash } : { by: "control" });

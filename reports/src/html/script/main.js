// Starts the page, and keeps it in step with the URL.

import { unpack } from "page/data";
import { make } from "page/dom";
import { oneScenario } from "page/explorer";
import { isFiltered } from "page/filter";
import { currentSpot, returnTo, reveal } from "page/focus";
import { scenarioList } from "page/scenarios";
import { sumOfScenarios } from "page/sum";
import { currentView, FIRST_ROW, follow, go, onChange } from "page/view";

/** @import { Part } from "page/dom" */
/** @import { Arrival, View } from "page/view" */

const report = await unpack();
const list = report.scenarios.length > 1 ? scenarioList(report) : null;
const slot = make("div", {});
// After a comparison, what changed matters more than what is large.
const listLeads = report.scenarios.some(({ status }) => status !== null);
const sections = [slot, list?.element ?? ""];

/** The sum is kept, since the reader comes back to it and it takes longest. @type {Part | undefined} */
let sum;
/** @type {{name: string, part: Part} | undefined} */
let open;

/** @param {string} name Empty for the whole run. */
async function partFor(name) {
  if (name === open?.name) return open.part;
  if (name === "" && list) return (sum ??= sumOfScenarios(report, await report.sum()));
  const index = report.scenarios.findIndex((one) => name === "" || one.name === name);
  if (index >= 0) return oneScenario(report, await report.details(index), index);
  const notice = name && `This run has no scenario ${name}.`;
  return { element: make("p", { id: "opened", tabIndex: -1 }, notice), update() {} };
}

/**
 * @param {View} view
 * @param {Arrival} arrival
 */
async function show(view, arrival) {
  const part = await partFor(view.scenario);
  if (part === sum && isFiltered(view)) await report.unpackSplit();
  // The reader may have gone on while this was unpacked.
  if (JSON.stringify(view) !== JSON.stringify(currentView())) return;
  const spot = currentSpot();
  document.documentElement.style.colorScheme = view.theme;
  list?.update(view);
  part.update(view);
  if (part !== open?.part) slot.replaceChildren(part.element);
  open = { name: view.scenario, part };
  if (!slot.isConnected) {
    document.getElementById("app")?.append(...(listLeads ? sections.toReversed() : sections));
  }

  if (arrival.by === "control") {
    returnTo(spot);
  } else if (arrival.by === "history") {
    scrollTo(0, arrival.spot.scrolled);
    returnTo(arrival.spot);
  } else {
    const element = destination(view, arrival.address);
    reveal(element, element?.matches("button") ? document.getElementById("opened") : null);
  }
}

/**
 * The part of the page that an address is about, if it is about one.
 * @param {View} view
 * @param {string} address The view also has what was kept from before it.
 */
function destination({ scenario, row }, address) {
  const parameters = new URLSearchParams(address.split("?")[1]);
  const names = (/** @type {string[]} */ ...keys) => keys.some((key) => parameters.get(key));
  const candidates = [
    names("zoom", "mark", "inverted", "diff") && "#flame",
    row && '[aria-expanded="true"]',
    names("from", "to") && "#timeline",
    !scenario && names("find", "finding", "order", "list") && "#listed",
    "#opened",
  ];
  const found = candidates.map((selector) => selector && document.querySelector(selector));
  return found.find((element) => element instanceof Element) ?? null;
}

function switchTheme() {
  const { theme } = currentView();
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
  // A tile or a verdict speaks of what a scenario allocates, so its link shows that.
  // It speaks of the whole run too, so no filter may narrow the sum that it leads to.
  const usual = link.hash.startsWith("#s/") ? { row: FIRST_ROW } : { find: "", finding: "" };
  follow(link.hash, link.closest("#app") ? {} : usual);
}

// Back finds a link again by its id.
for (const [index, link] of document.querySelectorAll("main a").entries())
  link.id = `link-${index}`;
document.querySelector("header")?.append(make("button", { onclick: switchTheme }, "Light or dark"));
document.addEventListener("click", onClick);
addEventListener("resize", () => show(currentView(), { by: "control" }));
onChange(show);
const shared = currentView();
// A link that only chooses a theme or a measure is about the whole page.
const leadsSomewhere = shared.scenario || /[?&](?!theme=|by=)/.test(location.hash);
await show(shared, leadsSomewhere ? { by: "link", address: location.hash } : { by: "control" });

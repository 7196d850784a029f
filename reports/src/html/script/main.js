// Starts the page, and keeps it in step with the URL.

import { unpack } from "page/data";
import { make } from "page/dom";
import { explorer } from "page/explorer";
import { currentSpot, returnTo, reveal } from "page/focus";
import { scenarioList } from "page/scenarios";
import { currentView, FIRST_ROW, follow, go, onChange } from "page/view";

/** @import { Part } from "page/dom" */
/** @import { Arrival, View } from "page/view" */

const report = await unpack(document.getElementById("data")?.textContent ?? "");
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
  if (name === "" && list) return (sum ??= explorer(report, await report.sum(), null));
  const index = report.scenarios.findIndex((one) => name === "" || one.name === name);
  if (index >= 0) {
    return explorer(report, await report.details(index), report.scenarios[index].name);
  }
  const notice = name && `This run has no scenario ${name}.`;
  return { element: make("p", { id: "opened", tabIndex: -1 }, notice), update() {} };
}

/**
 * @param {View} view
 * @param {Arrival} arrival
 */
async function show(view, arrival) {
  const part = await partFor(view.scenario);
  // The reader may have gone on while this was unpacked.
  if (view.scenario !== currentView().scenario) return;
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
    reveal(destination(view, arrival.address));
  }
}

/**
 * @param {View} view
 * @param {string} address The view also has what was kept from before it.
 */
function destination({ scenario, row }, address) {
  if (!scenario && !row && address.includes("finding=")) return document.getElementById("listed");
  return slot.querySelector('[aria-expanded="true"]') ?? document.getElementById("opened");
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
  const wantsRow = !link.closest("#app") && link.hash.startsWith("#s/");
  follow(link.hash, wantsRow ? { row: FIRST_ROW } : {});
}

// Back finds a link again by its id.
for (const [index, link] of document.querySelectorAll("main a").entries())
  link.id = `link-${index}`;
document.querySelector("header")?.append(make("button", { onclick: switchTheme }, "Light or dark"));
document.addEventListener("click", onClick);
addEventListener("resize", () => show(currentView(), { by: "control" }));
onChange(show);
const shared = currentView();
const leadsSomewhere = shared.scenario || shared.row || shared.finding;
await show(shared, leadsSomewhere ? { by: "link", address: location.hash } : { by: "control" });

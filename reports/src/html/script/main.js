// Starts the page, and keeps it in step with the URL.

import { unpack } from "page/data";
import { make } from "page/dom";
import { explorer } from "page/explorer";
import { scenarioList } from "page/scenarios";
import { currentView, go, onChange } from "page/view";

/** @import { Part } from "page/dom" */
/** @import { View } from "page/view" */

const report = await unpack(document.getElementById("data")?.textContent ?? "");
const list = report.scenarios.length > 1 ? scenarioList(report) : null;
const slot = make("div", {});
document.getElementById("app")?.append(list?.element ?? "", slot);

/** @type {{index: number, part: string, view: Part | null}} */
let open = { index: -1, part: "", view: null };

/**
 * @param {View} view
 * @param {boolean} isNavigation A link or Back led here, and not a control.
 */
function show(view, isNavigation) {
  document.documentElement.style.colorScheme = view.theme;
  list?.update(view);
  const named = report.scenarios.findIndex(({ name }) => name === view.scenario);
  const opensFirst = view.scenario === "" && (report.isProgram || report.scenarios.length === 1);
  const index = opensFirst ? 0 : named;
  if (index !== open.index || view.part !== open.part) {
    const focused = document.activeElement?.id;
    open = { index, part: view.part, view: index < 0 ? null : explorer(report, index, view.part) };
    open.view?.update(view);
    slot.replaceChildren(open.view?.element ?? "");
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    if (isNavigation && named >= 0) reveal();
  }
  open.view?.update(view);
  if (index < 0 && view.scenario)
    slot.replaceChildren(make("p", {}, `This run has no scenario ${view.scenario}.`));
}

function reveal() {
  slot.querySelector("h2")?.focus({ preventScroll: true });
  slot.scrollIntoView();
}

function switchTheme() {
  const { theme } = currentView();
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  go({ theme: isDark ? "light" : "dark" });
}

document.querySelector("header")?.append(make("button", { onclick: switchTheme }, "Light or dark"));
// A link to the scenario that is already open opens nothing, and must still lead there.
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest('a[href^="#s/"]')) setTimeout(reveal);
});
addEventListener("resize", () => show(currentView(), false));
onChange(show);
show(currentView(), true);

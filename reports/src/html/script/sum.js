// The section that adds up all scenarios, or only those that match the user's filter.

import { report, split } from "page/data";
import { button, controls, make, muted, part } from "page/dom";
import { explorer, finished, sumTitle } from "page/explorer";
import { chosenFinding, chosenScenarios, filterInput, isFiltered } from "page/filter";
import { view } from "page/view";

/** @import { Columns, Details, Shares } from "page/data" */

/**
 * The section for the sum. If a filter is set, `unpackSplit` must have finished first.
 * @param {Details} details
 */
export function sumOfScenarios(details) {
  const heading = part(() => {
    const title = isFiltered(view) ? sumTitle(finished(chosenScenarios())) : sumTitle();
    return [make("h2", { id: "opened", tabIndex: -1 }, title)];
  });
  const wayBack = part(() => {
    const finding = chosenFinding();
    const all = button("sum-all", { find: "", finding: "", list: "0" }, "Add up all");
    all.dataset.heir = "#sum-find";
    return [finding && muted(`Only those under ${finding.heading} `), isFiltered(view) && all];
  });
  const body = part(() => {
    const chosen = finished(chosenScenarios());
    const isWhole = chosen.length === finished().length;
    return explorer(isWhole ? details : narrowed(details, chosen), chosen, true);
  });
  const filter = controls(filterInput("sum-find"), wayBack);
  return make("section", { id: "explorer" }, heading, filter, body);
}

/** The sum of only some scenarios. @type {(details: Details, chosen: number[]) => Details} */
function narrowed(details, chosen) {
  const isChosen = new Uint8Array(report.scenarios.length);
  for (const at of chosen) isChosen[at] = 1;
  const parts = { ...details.parts };
  for (const name in parts) parts[name] = withShares(parts[name], split[name], isChosen);
  const keepsTimeline = chosen.some((at) => report.scenarios[at].name === details.timeline?.of);
  return { ...details, parts, timeline: keepsTimeline ? details.timeline : null };
}

/**
 * Copies `columns`, with figures that add up only the chosen scenarios. `facts` describes all the
 * scenarios together, so the copy has none.
 * @param {Columns} columns
 * @param {Shares} shares
 * @param {Uint8Array} isChosen
 */
function withShares(columns, shares, isChosen) {
  const some = { ...columns, origin: columns.origin.map(() => -1), facts: null };
  for (const { key } of report.measures) some[key] = columns.origin.map(() => 0);
  for (let share = 0; share < shares.of.length; share++) {
    if (!isChosen[shares.scenario[share]]) continue;
    const site = shares.of[share];
    some.origin[site] = columns.origin[site];
    for (const { key } of report.measures) some[key][site] += shares[key][share];
  }
  return some;
}

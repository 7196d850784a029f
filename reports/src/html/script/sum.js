// The sum of all scenarios, or of those that the filter leaves.

import { MEASURES } from "page/data";
import { button, controls, count, group, make, muted, number, part, rebuilt } from "page/dom";
import { explorer } from "page/explorer";
import { chosenScenarios, filterInput, findingOf, isFiltered } from "page/filter";

/** @import { Columns, Details, Report, Shares } from "page/data" */
/** @import { View } from "page/view" */

/**
 * With a filter, `report.split` must have been unpacked before this is updated.
 * @param {Report} report
 * @param {Details} details
 */
export function sumOfScenarios(report, details) {
  const finished = (/** @type {number[]} */ all) =>
    all.filter((at) => report.scenarios[at].figures !== null);
  const everyOne = finished([...report.scenarios.keys()]);
  const chosenIn = (/** @type {View} */ view) => finished(chosenScenarios(report, view));

  const heading = part(["find", "finding"], (view) => {
    const some = isFiltered(view) ? `${number(chosenIn(view).length)} of ` : "";
    const title = `The sum of ${some}${count(everyOne.length, report.nouns)}${report.sumEnding}`;
    return [make("h2", { id: "opened", tabIndex: -1 }, title)];
  });
  const wayBack = part(["find", "finding"], (view) => {
    const finding = findingOf(report, view);
    const all = button("sum-all", { find: "", finding: "", list: "0" }, "Add up all");
    all.dataset.heir = "#sum-find";
    return [finding && muted(`Only those under ${finding.heading} `), isFiltered(view) && all];
  });
  const body = rebuilt(["find", "finding"], (view) => {
    const chosen = chosenIn(view);
    const isWhole = chosen.length === everyOne.length;
    return explorer(report, isWhole ? details : narrowed(report, details, chosen), chosen, true);
  });
  const section = make("section", { id: "explorer" });
  return group(section, heading, controls(filterInput("sum-find"), wayBack), body);
}

/**
 * @param {Report} report
 * @param {Details} details
 * @param {number[]} chosen
 * @returns {Details}
 */
function narrowed({ split, scenarios }, details, chosen) {
  const isChosen = new Uint8Array(scenarios.length);
  for (const at of chosen) isChosen[at] = 1;
  const only = (/** @type {string} */ name, /** @type {Columns | null | undefined} */ columns) =>
    columns && split?.[name] && withShares(columns, split[name], isChosen);
  const parts = Object.entries(details.parts).map(([name, sites]) => [name, only(name, sites)]);
  const keepsTimeline = chosen.some((at) => scenarios[at].name === details.timeline?.of);
  return {
    ...details,
    parts: Object.fromEntries(parts),
    before: only("before", details.before) ?? null,
    timeline: keepsTimeline ? details.timeline : null,
  };
}

/**
 * The same sites, with only some scenarios' figures. The facts are of all, so they are left out.
 * @param {Columns} columns
 * @param {Shares} shares
 * @param {Uint8Array} isChosen
 */
function withShares(columns, shares, isChosen) {
  const some = { ...columns, origin: columns.origin.map(() => -1), facts: null };
  for (const { key } of MEASURES) some[key] = columns.origin.map(() => 0);
  for (let share = 0; share < shares.of.length; share++) {
    if (!isChosen[shares.scenario[share]]) continue;
    const site = shares.of[share];
    some.origin[site] = columns.origin[site];
    for (const { key } of MEASURES) some[key][site] += shares[key][share];
  }
  return some;
}

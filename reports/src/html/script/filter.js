// The filter on scenarios. It decides which scenarios are listed, and which go into their sum.

import { originText, report } from "page/data";
import { search, wordsOf } from "page/dom";
import { view } from "page/view";

/** @param {string} id */
export const filterInput = (id) =>
  search("Filter by name, type, file or status. -word leaves out", "find", { list: "0" }, id);

/** @param {import("page/view").View} chosen */
export const isFiltered = ({ find, finding }) => find.trim() !== "" || finding !== "";

/** The card of the verdict whose scenarios the user has asked to list, if any. */
export const chosenFinding = () =>
  view.finding ? report.findings.at(Number(view.finding)) : undefined;

/** The indexes of the scenarios that match the filter. `-word` leaves out those with `word`. */
export function chosenScenarios() {
  let found = chosenFinding()?.scenarios ?? [...report.scenarios.keys()];
  for (const word of wordsOf(view.find).filter((each) => each !== "-")) {
    const isWanted = !word.startsWith("-");
    const has = scenariosWith(isWanted ? word : word.slice(1));
    found = found.filter((at) => has[at] === isWanted);
  }
  return found;
}

/**
 * Whether the filter's text is the whole of `name`, or the end of `name` after a `/` or `::`.
 * @param {string} name
 */
export function isNamed(name) {
  const [own, wanted] = [name, view.find].map((text) => text.trim().toLowerCase());
  return own === wanted || own.endsWith(`/${wanted}`) || own.endsWith(`::${wanted}`);
}

/**
 * For each scenario, whether `word` is in its name, status, cause or notes, or in the text of one
 * of its sites. If `word` is the status of any scenario, only statuses are matched, so `failed`
 * does not then find a passing test that is called `parse_failed`.
 * @param {string} word In lower case.
 */
function scenariosWith(word) {
  const { shares, origins, scenarios, isCompared } = report;
  const withStatus = scenarios.map(({ status, fails, figures }) => {
    if (word === "failed") return fails || figures === null;
    return (status ?? (isCompared && "unchanged")) === word;
  });
  if (withStatus.includes(true)) return withStatus;

  const found = scenarios.map(({ name, status, cause, notes }) =>
    [name, status, cause, notes].join(" ").toLowerCase().includes(word),
  );
  const hasWord = origins.map((origin) => originText(origin).toLowerCase().includes(word));
  for (let share = 0; share < shares.of.length; share++) {
    if (hasWord[shares.of[share]]) found[shares.scenario[share]] = true;
  }
  return found;
}

// What an open row is made of: its types or its lines, and its scenarios.

import { MEASURES, measureOf } from "page/data";
import { code, link, make } from "page/dom";
import { byMeasure, rowsOf } from "page/grouping";
import { scenariosOf } from "page/reach";
import { measureCells, paged, table } from "page/table";
import { linkTo } from "page/view";

/** @import { Figures, Report } from "page/data" */
/** @import { Child } from "page/dom" */
/** @import { Row } from "page/grouping" */
/** @import { View } from "page/view" */

/** @typedef {{figures: Figures, name: (id: string) => Child}} Piece */

const PAGE = 6;

/**
 * A line with one type has nothing to add.
 * @param {Report} report
 * @param {Row} row
 * @param {View} view
 */
export function typesOfLine(report, row, view) {
  const types = rowsOf(report, row.origins, "action");
  if (types.length === 1) return [];
  const pieces = types.map(({ figures, key }) => ({ figures, name: () => code(key) }));
  return listing("within", "Type", pieces, row, view);
}

/**
 * The user's lines behind a row, or the lines in dependencies that allocate for it.
 * @param {Report} report
 * @param {Row} row
 * @param {View} view
 * @param {"line" | "innermost"} grouping
 */
export function linesOfRow(report, row, view, grouping) {
  const lines = rowsOf(report, row.origins, grouping);
  if (lines.length === 1 && lines[0].key === row.key) return [];
  const pieces = lines.map(({ figures, key, place }) => {
    const choices = { group: grouping, row: key, code: view.code, part: view.part };
    const name = (/** @type {string} */ id) =>
      link(id, linkTo(view.scenario, view, choices), place);
    return { figures, name };
  });
  return listing("lines", grouping === "line" ? "Line" : "Innermost line", pieces, row, view);
}

/**
 * Each leads to the same row in that scenario.
 * @param {Report} report
 * @param {Row} row
 * @param {View} view
 * @param {Set<number>} summed
 */
export function scenariosOfRow(report, row, view, summed) {
  const pieces = [...scenariosOf(report, row, summed)].map(([index, figures]) => {
    const scenario = report.scenarios[index].name;
    const name = (/** @type {string} */ id) =>
      link(id, linkTo(scenario, view, { row: row.key }), scenario);
    return { figures, name };
  });
  const [noun] = report.nouns;
  return listing("reach", noun[0].toUpperCase() + noun.slice(1), pieces, row, view);
}

/**
 * @param {"within" | "lines" | "reach"} key Its page in the view, and its id.
 * @param {string} title
 * @param {Piece[]} pieces
 * @param {Row} whole
 * @param {View} view
 * @returns {Child[]}
 */
function listing(key, title, pieces, whole, view) {
  const measure = measureOf(view.by).key;
  const [shown, pages] = paged(pieces.toSorted(byMeasure(measure)), PAGE, key, view);
  const rows = shown.map(({ figures, name }, index) => {
    const cells = measureCells(figures, measure, whole.figures[measure]);
    return make("tr", {}, make("td", {}, name(`${key}-${index}`)), ...cells);
  });
  return [table(key, [{ title }, ...MEASURES], rows), pages];
}

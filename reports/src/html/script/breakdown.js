// What an open row is made of: its types or its lines, and its scenarios.

import { MEASURES, measureOf } from "page/data";
import { code, link, make } from "page/dom";
import { byMeasure, rowsOf } from "page/grouping";
import { scenariosOf } from "page/reach";
import { measureCells, paged, table } from "page/table";
import { linkTo } from "page/view";

/** @import { Report } from "page/data" */
/** @import { Child } from "page/dom" */
/** @import { Figures, Row } from "page/grouping" */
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
  const pieces = types.map(({ figures, title }) => ({ figures, name: () => code(title) }));
  return listing("within", "Type", pieces, row, view);
}

/**
 * @param {Report} report
 * @param {Row} row
 * @param {View} view
 */
export function linesOfRow(report, row, view) {
  const pieces = rowsOf(report, row.origins, "line").map(({ figures, key, place }) => {
    const choices = { group: "line", row: key, code: view.code, part: view.part };
    const name = (/** @type {string} */ id) =>
      link(id, linkTo(view.scenario, view, choices), place);
    return { figures, name };
  });
  return listing("within", "Line", pieces, row, view);
}

/**
 * Each leads to the same row in that scenario.
 * @param {Report} report
 * @param {Row} row
 * @param {View} view
 */
export function scenariosOfRow(report, row, view) {
  const pieces = [...scenariosOf(report, row)].map(([index, figures]) => {
    const scenario = report.scenarios[index].name;
    const name = (/** @type {string} */ id) =>
      link(id, linkTo(scenario, view, { row: row.key }), scenario);
    return { figures, name };
  });
  const [noun] = report.nouns;
  return listing("reach", noun[0].toUpperCase() + noun.slice(1), pieces, row, view);
}

/**
 * @param {"within" | "reach"} key Its page in the view, and its id.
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

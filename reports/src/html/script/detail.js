// What appears under a table row when the user opens it: its source code and facts, its breakdown
// by type, line and scenario, and its callers.

import { linkTo } from "page/address";
import { exact, number } from "page/amounts";
import { callers } from "page/callers";
import { isInDependency, report } from "page/data";
import { code, make, muted } from "page/dom";
import { largestFirst, originsOf, rowsOf } from "page/grouping";
import { scenariosOf } from "page/reach";
import { source } from "page/source";
import { measureCells, paged, table, tableRow } from "page/table";
import { view } from "page/view";

/** @import { Figures } from "page/data" */
/** @import { Row } from "page/grouping" */
/** @import { Sites } from "page/sites" */

const PAGE = 6;

/**
 * @param {Sites} sites
 * @param {Row} row
 * @param {Set<number> | null} summed The scenarios that the row adds up. Null for one scenario.
 */
export function detail(sites, row, summed) {
  const hasSource = row.place && !(view.group === "innermost" && isInDependency(row.origin));
  const figures = report.measures.filter(({ key }) => row.figures[key] > 0);
  return [
    hasSource && source(row.origin),
    make("p", { id: "exact" }, figures.map(({ key }) => exact(key, row.figures[key])).join(", ")),
    ...(row.place ? [...facts(sites, row), ...typesOfLine(row)] : []),
    ...linesOfRow(row),
    ...(summed ? scenariosOfRow(row, summed) : []),
    ...callers(sites, sites.members(row.origins)),
  ];
}

/**
 * @param {Sites} sites
 * @param {Row} row
 */
function facts({ columns }, row) {
  if (!columns.facts)
    return [muted("For this line's facts, add up all or open one of those below.")];
  const line = columns.facts[[...row.origins.keys()].toSorted((a, b) => a - b).join()];
  if (!line) return [];
  const [smallest, largest] = line.sizes;
  const sizes = (smallest < largest ? `${number(smallest)} to ` : "") + exact("bytes", largest);
  const { path } = row.origin;
  const isOneType = originsOf(row).every((origin) => origin.path === path);
  return [
    make("p", {}, isOneType && path && code(path), largest > 0 && muted(` ${sizes} each.`)),
    make("ul", { className: "phrases" }, ...line.phrases.map((phrase) => make("li", {}, phrase))),
  ];
}

/** A table of the types that a source line allocates, if it has several. @param {Row} row */
function typesOfLine(row) {
  const types = rowsOf(row.origins, "action").map(({ figures, key }) => ({ figures, name: key }));
  return types.length === 1 ? [] : listing("within", "Type", types, row);
}

/**
 * A table that breaks a row down by source line. A row for a user's line or a crate is split by the
 * innermost line outside std, and any other row by the user's line.
 * @param {Row} row
 */
function linesOfRow(row) {
  const group = ["line", "crate"].includes(view.group) ? "innermost" : "line";
  const lines = rowsOf(row.origins, group);
  if (lines.length === 1 && lines[0].key === row.key) return [];
  const pieces = lines.map(({ figures, key, place = "" }) => {
    const href = linkTo(view.scenario, { group, row: key, code: view.code, part: view.part });
    return { figures, name: place, href };
  });
  return listing("lines", group === "line" ? "Line" : "Innermost line", pieces, row);
}

/**
 * A table of the scenarios that contribute to a row in the sum of all scenarios. Each links to the
 * same row in that scenario.
 * @param {Row} row
 * @param {Set<number>} summed
 */
function scenariosOfRow(row, summed) {
  const pieces = [...scenariosOf(row, summed)].map(([index, figures]) => {
    const { name } = report.scenarios[index];
    return { figures, name, href: linkTo(name, { row: row.key }) };
  });
  const [noun] = report.nouns;
  return listing("reach", noun[0].toUpperCase() + noun.slice(1), pieces, row);
}

/**
 * A table that breaks a row down by type, line or scenario.
 * @param {"within" | "lines" | "reach"} key The table's id, and the key of its page in the view.
 * @param {string} title
 * @param {{figures: Figures, name: string, href?: string}[]} pieces
 * @param {Row} whole
 */
function listing(key, title, pieces, whole) {
  const [shown, pages] = paged(largestFirst(pieces), PAGE, key);
  const rows = shown.map(({ figures, name, href }, index) => {
    const label = href ? make("a", { id: `${key}-${index}`, href }, name) : code(name);
    return tableRow([label], ...measureCells(figures, whole.figures[view.by]));
  });
  return [table(key, [{ title }, ...report.measures], rows), pages];
}

// Groups origins (a line and what it allocates) into rows: by line, type, function or crate.

import { report } from "page/data";
import { view } from "page/view";

/** @import { Figures, Origin } from "page/data" */

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string | undefined} place Set only if the row stands for a source line.
 * @property {Origin} origin Any one of its origins.
 * @property {Map<number, Figures>} origins
 * @property {Figures} figures
 */

/** @returns {Figures} */
export const zeros = () => ({ time: 0, allocs: 0, bytes: 0, peak: 0, leak: 0, waste: 0 });

/**
 * @param {Map<number, Figures>} origins
 * @param {string} grouping
 */
export function rowsOf(origins, grouping) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  for (const [index, figures] of [...origins].toSorted((a, b) => b[1].allocs - a[1].allocs)) {
    const origin = report.origins[index];
    const [key, place] = [origin.keys[grouping], origin.places[grouping]];
    const row = rows.get(key) ?? { key, place, origin, origins: new Map(), figures: zeros() };
    row.origins.set(index, figures);
    add(row.figures, figures);
    rows.set(key, row);
  }
  return [...rows.values()];
}

/** @param {Row} row */
export const originsOf = (row) => [...row.origins.keys()].map((index) => report.origins[index]);

/** @type {(sum: Figures, figures: Figures) => void} */
function add(sum, figures) {
  for (const { key } of report.measures) sum[key] += figures[key];
}

/** @param {{figures: Figures | null}[]} rows */
export function totalOf(rows) {
  const total = zeros();
  for (const { figures } of rows) if (figures) add(total, figures);
  return total;
}

/** @type {(whole: Figures, some: Figures) => Figures} */
export function without(whole, some) {
  const rest = zeros();
  for (const { key } of report.measures) rest[key] = whole[key] - some[key];
  return rest;
}

/**
 * Sorts rows by the chosen measure, largest first.
 * @template {{figures: Figures}} Item
 * @param {Item[]} rows
 */
export function largestFirst(rows) {
  const { by } = view;
  return rows.toSorted(({ figures: a }, { figures: b }) => b[by] - a[by] || b.allocs - a.allocs);
}

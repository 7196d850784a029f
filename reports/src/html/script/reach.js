// Finds the scenarios that contribute to a row in the sum of all scenarios.

import { report } from "page/data";
import { zeros } from "page/grouping";

/** @import { Figures } from "page/data" */
/** @import { Row } from "page/grouping" */

const { shares, origins } = report;

/**
 * Counts the scenarios that contribute to each row.
 * @param {Row[]} rows
 * @param {Set<number>} summed Only these scenarios count.
 */
export function reachOf(rows, summed) {
  const rowOfOrigin = new Int32Array(origins.length).fill(-1);
  for (const [index, row] of rows.entries()) {
    for (const origin of row.origins.keys()) rowOfOrigin[origin] = index;
  }
  const counts = new Int32Array(rows.length);
  // The last scenario counted for each row. `shares` is sorted by scenario, so this is enough to
  // avoid counting a scenario twice.
  const lastCounted = new Int32Array(rows.length).fill(-1);
  for (let share = 0; share < shares.of.length; share++) {
    const row = rowOfOrigin[shares.of[share]];
    if (row < 0 || lastCounted[row] === shares.scenario[share]) continue;
    if (!summed.has(shares.scenario[share])) continue;
    lastCounted[row] = shares.scenario[share];
    counts[row]++;
  }
  return new Map(rows.map((row, index) => [row, counts[index]]));
}

/**
 * Maps the index of each scenario that contributes to `row` to the figures that it contributes.
 * @param {Row} row
 * @param {Set<number>} summed Only these scenarios count.
 */
export function scenariosOf(row, summed) {
  /** @type {Map<number, Figures>} */
  const parts = new Map();
  for (let share = 0; share < shares.of.length; share++) {
    if (!row.origins.has(shares.of[share]) || !summed.has(shares.scenario[share])) continue;
    const figures = parts.get(shares.scenario[share]) ?? zeros();
    for (const { key } of report.measures) figures[key] += shares[key][share];
    parts.set(shares.scenario[share], figures);
  }
  return parts;
}

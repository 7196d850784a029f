// Which scenarios have which origins. It leads from the sum to its scenarios.

import { MEASURES, originText } from "page/data";
import { zeros } from "page/grouping";

/** @import { Report } from "page/data" */
/** @import { Figures, Row } from "page/grouping" */

/**
 * How many scenarios reach each row.
 * @param {Report} report
 * @param {Row[]} rows
 */
export function reachOf({ shares, origins }, rows) {
  const rowOfOrigin = new Int32Array(origins.length).fill(-1);
  for (const [index, row] of rows.entries()) {
    for (const origin of row.origins.keys()) rowOfOrigin[origin] = index;
  }
  const counts = new Int32Array(rows.length);
  // The shares of one scenario come together.
  const lastCounted = new Int32Array(rows.length).fill(-1);
  for (let share = 0; share < shares.origin.length; share++) {
    const row = rowOfOrigin[shares.origin[share]];
    if (row < 0 || lastCounted[row] === shares.scenario[share]) continue;
    lastCounted[row] = shares.scenario[share];
    counts[row]++;
  }
  return new Map(rows.map((row, index) => [row, counts[index]]));
}

/**
 * Each scenario that reaches a row, by its index, with its part of the row's figures.
 * @param {Report} report
 * @param {Row} row
 */
export function scenariosOf({ shares }, row) {
  /** @type {Map<number, Figures>} */
  const parts = new Map();
  for (let share = 0; share < shares.origin.length; share++) {
    if (!row.origins.has(shares.origin[share])) continue;
    const figures = parts.get(shares.scenario[share]) ?? zeros();
    for (const { key } of MEASURES) figures[key] += shares[key][share];
    parts.set(shares.scenario[share], figures);
  }
  return parts;
}

/**
 * For each scenario, 1 if it has a type, a file or a function with `word` in it.
 * @param {Report} report
 * @param {string} word In lower case.
 */
export function scenariosWith({ shares, origins, scenarios }, word) {
  const hasWord = origins.map((origin) => originText(origin).toLowerCase().includes(word));
  const found = new Uint8Array(scenarios.length);
  for (let share = 0; share < shares.origin.length; share++) {
    if (hasWord[shares.origin[share]]) found[shares.scenario[share]] = 1;
  }
  return found;
}

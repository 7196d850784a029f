// Adds origins up to rows: by line, type, function or crate.

import { MEASURES, placeText } from "page/data";

/** @import { Figures, Measure, Origin, Report } from "page/data" */

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} place Empty unless the row stands for a line.
 * @property {Origin} origin Any one of its origins.
 * @property {Map<number, Figures>} origins
 * @property {Figures} figures
 */

/** @returns {Figures} */
export const zeros = () => ({ time: 0, allocs: 0, bytes: 0, peak: 0, leak: 0, waste: 0 });

/** @param {string} grouping */
export const isByLine = (grouping) => !["type", "action", "function", "crate"].includes(grouping);

/**
 * The key of an origin's row, and where that is. The grouping `innermost` follows a call into a
 * dependency, where `line` stops at the user's own code.
 * @param {Report} report
 * @param {Origin} origin
 * @param {string} grouping
 */
export function placeOf({ lines }, origin, grouping) {
  const { action, label, name, dependency, at } = origin;
  switch (grouping) {
    case "type":
      return { key: label, place: "" };
    case "action":
      return { key: action, place: "" };
    case "function":
      return { key: name ?? "unknown", place: "" };
    case "crate":
      return { key: origin.crate, place: "" };
    default: {
      if (grouping === "innermost" && dependency) return { key: lines[at[1]], place: dependency };
      const place = (placeText(origin) || "unknown line") + (name ? ` in ${name}` : "");
      return { key: lines[at[0]], place };
    }
  }
}

/**
 * @param {Report} report
 * @param {Map<number, Figures>} origins
 * @param {string} grouping
 */
export function rowsOf(report, origins, grouping) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  for (const [index, figures] of [...origins].toSorted((a, b) => b[1].allocs - a[1].allocs)) {
    const origin = report.origins[index];
    const { key, place } = placeOf(report, origin, grouping);
    const row = rows.get(key) ?? { key, place, origin, origins: new Map(), figures: zeros() };
    row.origins.set(index, figures);
    add(row.figures, figures);
    rows.set(key, row);
  }
  return [...rows.values()];
}

/**
 * @param {Figures} sum
 * @param {Figures} figures
 */
function add(sum, figures) {
  for (const { key } of MEASURES) sum[key] += figures[key];
}

/** @param {{figures: Figures | null}[]} rows */
export function totalOf(rows) {
  const total = zeros();
  for (const { figures } of rows) if (figures) add(total, figures);
  return total;
}

/**
 * @param {Figures} whole
 * @param {Figures} some
 */
export function without(whole, some) {
  const rest = zeros();
  for (const { key } of MEASURES) rest[key] = whole[key] - some[key];
  return rest;
}

/** Largest first. @param {Measure} measure */
export function byMeasure(measure) {
  return (/** @type {{figures: Figures}} */ a, /** @type {{figures: Figures}} */ b) =>
    b.figures[measure] - a.figures[measure] || b.figures.allocs - a.figures.allocs;
}

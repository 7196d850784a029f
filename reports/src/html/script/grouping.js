// Adds origins up to rows: by line, type, function or crate.

import { MEASURES, placeText } from "page/data";

/** @import { Measure, Origin, Report } from "page/data" */
/** @typedef {Record<Measure, number>} Figures */

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} title
 * @property {string} place
 * @property {Origin} origin The one that allocates most often.
 * @property {Map<number, Figures>} origins
 * @property {Figures} figures
 */

/** @returns {Figures} */
export const zeros = () => ({ allocs: 0, bytes: 0, peak: 0, leak: 0 });

/**
 * What a row is called, and where it is.
 * @param {Report} report
 * @param {Origin} origin
 * @param {string} grouping
 */
export function describe({ lines }, origin, grouping) {
  const { action, label, name, at } = origin;
  const named = (/** @type {string} */ key) => ({ key, title: key, place: "" });
  switch (grouping) {
    case "type":
      return named(label);
    case "action":
      return named(action);
    case "function":
      return named(name ?? "unknown");
    case "crate":
      return named(origin.crate);
    default: {
      const place = (placeText(origin) || "unknown line") + (name ? ` in ${name}` : "");
      return { key: lines[at], title: label, place };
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
    const { key, title, place } = describe(report, origin, grouping);
    const row = rows.get(key) ?? {
      key,
      title,
      place,
      origin,
      origins: new Map(),
      figures: zeros(),
    };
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

/** @param {Row[]} rows */
export function totalOf(rows) {
  const total = zeros();
  for (const { figures } of rows) add(total, figures);
  return total;
}

/** Largest first. @param {Measure} measure */
export function byMeasure(measure) {
  return (/** @type {{figures: Figures}} */ a, /** @type {{figures: Figures}} */ b) =>
    b.figures[measure] - a.figures[measure] || b.figures.allocs - a.figures.allocs;
}

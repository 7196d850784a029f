// Figures in words: short enough to read at a glance, with the exact figure at hand.

import { count, number, signed } from "page/dom";

/** @import { Measure } from "page/data" */

const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const TIME = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 });
const SIZES = ["B", "kB", "MB", "GB", "TB"];
/** Up to this many bytes, a sentence has the exact figure. */
const FEW_BYTES = 10_000;
/** @type {Record<Measure, string>} */
const ENDINGS = {
  time: " of CPU time",
  allocs: "",
  bytes: "",
  peak: " at the peak",
  leak: " still live",
  waste: " never written",
};

/** @param {Measure} measure */
export const isSize = (measure) => measure !== "allocs" && measure !== "time";

/** Such as `512 B` or `141 MB`. @param {number} bytes */
export function size(bytes) {
  let [value, unit] = [bytes, 0];
  for (; Math.abs(value) >= 999.5 && unit < SIZES.length - 1; unit++) value /= 1000;
  return `${SHORT.format(value)} ${SIZES[unit]}`;
}

/**
 * For a table's cell, such as `1,204`, `141 MB` or `12.5%`.
 * @param {Measure} measure
 * @param {number} figure
 */
export function brief(measure, figure) {
  if (Math.abs(figure) < 5e-7) return "0";
  if (measure === "time") return TIME.format(figure);
  return measure === "allocs" ? number(figure) : size(figure);
}

/**
 * Such as `141,204,992 bytes at the peak`.
 * @param {Measure} measure
 * @param {number} figure
 */
export function exact(measure, figure) {
  if (measure === "time") return TIME.format(figure) + ENDINGS.time;
  const noun = measure === "allocs" ? "allocation" : "byte";
  return count(figure, [noun, `${noun}s`]) + ENDINGS[measure];
}

/**
 * For a sentence, such as `141 MB at the peak`.
 * @param {Measure} measure
 * @param {number} figure
 */
export function amount(measure, figure) {
  const isLong = isSize(measure) && figure >= FEW_BYTES;
  return isLong ? size(figure) + ENDINGS[measure] : exact(measure, figure);
}

/**
 * Such as `+2,048` or `-1.5%`. A change is exact, since a gate fails on small ones.
 * @param {Measure} measure
 * @param {number} change
 */
export function difference(measure, change) {
  if (measure !== "time") return signed(change);
  return (change > 5e-7 ? "+" : "") + brief(measure, change);
}

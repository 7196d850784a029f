// Formats figures as text, either rounded to be read at a glance or exact.

/** @import { Measure } from "page/data" */

const FIGURE = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const SHARE = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const TIME = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 });
const SIZES = ["B", "kB", "MB", "GB", "TB"];
/** `amount` writes a size exactly if it is below this many bytes, and rounds it otherwise. */
const FEW_BYTES = 10_000;
/** A figure below this is only rounding error from adding up averages, and is shown as 0. */
const NOISE = 5e-7;
/** @type {Record<Measure, string>} */
const ENDINGS = {
  time: " of CPU time",
  allocs: "",
  bytes: "",
  peak: " at the peak",
  leak: " still live",
  waste: " never written",
};

/** @param {number} figure */
export const number = (figure) => FIGURE.format(figure);

/**
 * Such as `1 byte` or `2,048 bytes`.
 * @param {number} figure
 * @param {string} one
 */
export function count(figure, one, several = `${one}s`) {
  const text = number(figure);
  return `${text} ${text === "1" ? one : several}`;
}

/** @type {(some: number, whole: number) => string} */
export const share = (some, whole) => SHARE.format(whole > 0 ? some / whole : 0);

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
  if (Math.abs(figure) < NOISE) return "0";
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
  return count(figure, measure === "allocs" ? "allocation" : "byte") + ENDINGS[measure];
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
 * Such as `+2,048` or `-1.5%`. By default a change is not rounded, since even a small one can fail
 * the gate.
 * @param {Measure} measure
 * @param {number} change
 * @param {(measure: Measure, figure: number) => string} text How to write it, without a plus sign.
 */
export function difference(measure, change, text = unrounded) {
  return Math.abs(change) < NOISE
    ? text(measure, 0)
    : (change > 0 ? "+" : "") + text(measure, change);
}

/** Such as `141,204,992` or `12.5%`. @type {(measure: Measure, figure: number) => string} */
export const unrounded = (measure, figure) =>
  measure === "time" ? brief(measure, figure) : number(figure);

// Unpacks the figures in the page. `data.rs` and the modules that it uses write them.

/** @typedef {"allocs" | "bytes" | "peak" | "leak"} Measure */
/** @typedef {{file: string | null, line: number | null}} Place */
/** @typedef {Place & {name: string, short: string, home: "own" | "library" | "std", loop: number | null}} Frame */

/**
 * @typedef {object} Origin
 * @property {string} action
 * @property {string} label
 * @property {string | null} path
 * @property {string | null} file
 * @property {number | null} line
 * @property {string | null} name That of its function.
 * @property {string} crate
 * @property {number} at An index into the report's lines.
 * @property {boolean} isBox
 * @property {boolean} inTest
 */

/**
 * @typedef {object} Summary
 * @property {string} name
 * @property {string | null} status
 * @property {boolean} fails
 * @property {string | null} change
 * @property {string | null} cause
 * @property {string | null} top
 * @property {string} notes
 * @property {number[] | null} figures In the order of `MEASURES`.
 */

/**
 * @typedef {object} Report
 * @property {string} listTitle
 * @property {string} sumTitle
 * @property {[one: string, several: string]} nouns What its scenarios are called.
 * @property {Summary[]} scenarios
 * @property {{heading: string, scenarios: number[]}[]} findings The blocks of the verdict.
 * @property {Record<Measure | "scenario" | "origin", number[]>} shares
 * @property {string[]} lines
 * @property {Frame[]} frames
 * @property {Origin[]} origins
 * @property {Record<string, Record<number, string> | undefined>} sources
 * @property {Record<string, string>} charts
 * @property {() => Promise<Details>} sum
 * @property {(index: number) => Promise<Details>} details
 */

/** @typedef {{sizes: [smallest: number, largest: number], verdict: string | null, phrases: string[]}} LineFacts */
/** @typedef {Record<Measure | "origin" | "stacks", number[]> & {lines: Record<number, LineFacts | undefined>}} Columns */

/**
 * @typedef {object} Timeline
 * @property {string} of Its scenario.
 * @property {[seconds: number, bytes: number][]} points
 * @property {[origin: number, bytes: number][][]} held
 * @property {number[]} resident Empty or 0 where it is unknown.
 */

/**
 * @typedef {object} Details
 * @property {string} overview HTML that is already escaped.
 * @property {string | null} series
 * @property {Record<string, Columns | undefined>} parts
 * @property {Columns | null} before
 * @property {Timeline | null} timeline
 */

/** @type {{key: Measure, title: string, unit: [one: string, several: string]}[]} */
export const MEASURES = [
  { key: "allocs", title: "Allocations", unit: ["allocation", "allocations"] },
  { key: "bytes", title: "Bytes", unit: ["byte", "bytes"] },
  { key: "peak", title: "At the peak", unit: ["byte at the peak", "bytes at the peak"] },
  { key: "leak", title: "Still live", unit: ["byte still live", "bytes still live"] },
];

/** @param {string} key Anything else means allocations. */
export function measureOf(key) {
  return MEASURES.find((measure) => measure.key === key) ?? MEASURES[0];
}

/** All that a search can find it by. @param {Origin} origin */
export function originText(origin) {
  return [origin.action, origin.path, placeText(origin), origin.name].join(" ");
}

/** @param {Place} place */
export function placeText({ file, line }) {
  if (file === null) return "";
  return line === null ? file : `${file}:${line}`;
}

/**
 * @param {string} text
 * @returns {Promise<Report>}
 */
export async function unpack(text) {
  const [report, sum, ...details] = text.split("\n");
  return {
    ...(await parse(report)),
    sum: () => parse(sum),
    details: (index) => parse(details[index]),
  };
}

/** @param {string} base64 */
function parse(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) {
    bytes[index] = binary.charCodeAt(index);
  }
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

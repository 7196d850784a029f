// Unpacks the figures in the page. `data.rs` and `sites.rs` write them.

/** @typedef {"allocs" | "bytes" | "peak" | "leak" | "avoidable"} Measure */
/** @typedef {{file: string | null, line: number | null}} Place */
/** @typedef {Place & {name: string, short: string, home: "own" | "library" | "std"}} Frame */
/** @typedef {Place & {action: string, label: string, path: string | null, name: string | null, crate: string}} Origin */
/** @typedef {{kind: string, text: string, at: Place | null}} Advice */

/**
 * @typedef {object} Summary
 * @property {string} name
 * @property {string | null} status
 * @property {boolean} fails
 * @property {string | null} top
 * @property {string} notes
 * @property {number[] | null} figures In the order of `MEASURES`.
 */

/**
 * @typedef {object} Report
 * @property {boolean} isProgram
 * @property {string} title That of the list of scenarios.
 * @property {Summary[]} scenarios
 * @property {Frame[]} frames
 * @property {Origin[]} origins
 * @property {Advice[]} advice
 * @property {Record<string, Record<number, string> | undefined>} sources
 * @property {Record<string, string>} charts
 * @property {(index: number) => Details} details
 */

/** @typedef {[smallest: number, largest: number, verdict: string | null]} LineFacts */
/** @typedef {Record<Measure | "origin" | "advice" | "stacks", number[]> & {lines: Record<number, LineFacts | undefined>}} Columns */
/**
 * @typedef {object} Timeline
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

/** @type {{key: Measure, title: string, unit: string}[]} */
export const MEASURES = [
  { key: "allocs", title: "Allocations", unit: "allocations" },
  { key: "bytes", title: "Bytes", unit: "bytes" },
  { key: "peak", title: "At the peak", unit: "bytes at the peak" },
  { key: "leak", title: "Leaked", unit: "bytes leaked" },
  { key: "avoidable", title: "Avoidable", unit: "avoidable allocations" },
];

/** @param {string} key Anything else means allocations. */
export function measureOf(key) {
  return MEASURES.find((measure) => measure.key === key) ?? MEASURES[0];
}

/** @param {Place} place */
export function placeText({ file, line }) {
  if (file === null) return "";
  return line === null ? file : `${file}:${line}`;
}

/**
 * @param {string} base64
 * @returns {Promise<Report>}
 */
export async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) {
    bytes[index] = binary.charCodeAt(index);
  }
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [report, ...details] = (await new Response(stream).text()).split("\n");
  return { ...JSON.parse(report), details: (index) => JSON.parse(details[index]) };
}

// Unpacks the figures in the page. `data.rs` and the modules that it uses write them.

/** @typedef {"time" | "allocs" | "bytes" | "peak" | "leak" | "waste"} Measure */
/** @typedef {Record<Measure, number>} Figures A time is a share of the whole run's CPU time. */
/** @typedef {Record<Measure | "scenario" | "of", number[]>} Shares `of` is an origin or a site. */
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
 * @property {string | null} dependency The line in a dependency that allocates, if one does.
 * @property {[own: number, innermost: number]} at Indexes into the report's lines.
 * @property {boolean} isBox
 * @property {boolean} inTest
 * @property {boolean} isGrowing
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
 * @property {Figures | null} figures
 * @property {Figures | null} moved
 * @property {boolean} hasSites
 * @property {boolean} hasCalls
 */

/**
 * @typedef {object} Report
 * @property {string} listTitle
 * @property {string} sumTitle
 * @property {string} sumEnding
 * @property {boolean} isCompared
 * @property {[one: string, several: string]} nouns What its scenarios are called.
 * @property {Summary[]} scenarios
 * @property {{heading: string, scenarios: number[]}[]} findings The blocks of the verdict.
 * @property {Shares} shares What each scenario has of each origin.
 * @property {string[]} lines
 * @property {Frame[]} frames
 * @property {Origin[]} origins
 * @property {Record<string, Record<number, string> | undefined>} sources
 * @property {Record<string, string>} charts
 * @property {() => Promise<Details>} sum
 * @property {Record<string, Shares | undefined>} [split] What each has of each of the sum's sites.
 * @property {() => Promise<void>} unpackSplit
 * @property {(index: number) => Promise<Details>} details
 */

/** @typedef {{sizes: [smallest: number, largest: number], phrases: string[]}} Facts */
/**
 * A site whose origin is -1 has been left out. Facts are found by the numbers of a row's origins.
 * @typedef {Record<Measure | "origin" | "stacks", number[]> & {facts: Record<string, Facts | undefined> | null}} Columns
 */

/**
 * @typedef {object} Timeline
 * @property {string} of Its scenario.
 * @property {[seconds: number, bytes: number][]} points
 * @property {[origin: number, bytes: number][][]} held
 */

/**
 * @typedef {object} Details
 * @property {string} overview HTML that is already escaped.
 * @property {string | null} series
 * @property {Record<string, Columns | undefined>} parts
 * @property {Columns | null} before
 * @property {Timeline | null} timeline
 */

const element = document.getElementById("data");

/** @type {{key: Measure, title: string}[]} */
const ALL_MEASURES = [
  { key: "time", title: "Time" },
  { key: "allocs", title: "Allocations" },
  { key: "bytes", title: "Bytes" },
  { key: "peak", title: "At the peak" },
  { key: "leak", title: "Still live" },
  { key: "waste", title: "Never written" },
];

/** Those that the results have. The page starts with the first. */
export const MEASURES = ALL_MEASURES.filter(({ key }) => element?.dataset.measures?.includes(key));
/** The grouping that the page starts with. */
export const USUAL_GROUPING = element?.dataset.group ?? "line";

/** @param {string} key Anything else means the usual measure. */
export function measureOf(key) {
  return MEASURES.find((measure) => measure.key === key) ?? MEASURES[0];
}

/** All that a search can find it by. @param {Origin} origin */
export function originText(origin) {
  return [origin.action, origin.path, placeText(origin), origin.name, origin.dependency].join(" ");
}

/** @param {Place} place */
export function placeText({ file, line }) {
  if (file === null) return "";
  return line === null ? file : `${file}:${line}`;
}

/** @returns {Promise<Report>} */
export async function unpack() {
  const [first, sum, split, ...details] = (element?.textContent ?? "").split("\n");
  /** @type {Promise<Report["split"]> | undefined} */
  let unpacking;
  /** @type {Report} */
  const report = {
    ...(await parse(first)),
    sum: () => parse(sum),
    async unpackSplit() {
      report.split = await (unpacking ??= parse(split));
    },
    details: (index) => parse(details[index]),
  };
  return report;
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

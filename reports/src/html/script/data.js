// Unpacks the figures that are embedded in the page. `data.rs` and its helper modules write them.

/** @typedef {"time" | "allocs" | "bytes" | "peak" | "leak" | "waste"} Measure */
/** @typedef {Record<Measure, number>} Figures A time is a share of the whole run's CPU time. */
/** @typedef {Record<Measure | "scenario" | "of", number[]>} Shares `of` is an origin or a site. */
/** @typedef {{file: string | null, line: number | null}} Place */
/** @typedef {Place & {name: string, short: string, home: "own" | "library" | "std", loop: number | null}} Frame */

/**
 * What a site allocates, and the line that asks for it.
 * @typedef {object} Origin
 * @property {Record<string, string>} keys The key of its row, under each grouping.
 * @property {Record<string, string | undefined>} places Its place in words, by grouping.
 * @property {string | null} path Its type, with module paths.
 * @property {string | null} file
 * @property {number | null} line
 * @property {boolean} isBox
 * @property {boolean} inTest
 * @property {boolean} isGrowing
 */

/**
 * What the page's list of scenarios shows for one of them.
 * @typedef {object} Summary
 * @property {string} name
 * @property {string | null} status
 * @property {boolean} fails
 * @property {string | null} change Its figures before and after, in words.
 * @property {string | null} cause The source line that is most to blame for the change.
 * @property {string | null} top The type of the source line that allocates most often.
 * @property {string} notes
 * @property {Figures | null} figures Null if the scenario did not finish.
 * @property {Figures | null} moved How far each figure moved, if any did.
 * @property {boolean} hasSites
 */

/**
 * @typedef {object} Report
 * @property {{key: Measure, title: string}[]} measures The page starts with the first.
 * @property {string} grouping The grouping that the page starts with.
 * @property {string} listTitle
 * @property {string} sumEnding What the title of a sum ends in.
 * @property {boolean} isCompared
 * @property {boolean} runsOnce Whether its scenarios are tests or processes, which run only once.
 * @property {[one: string, several: string]} nouns What its scenarios are called.
 * @property {Summary[]} scenarios
 * @property {{heading: string, scenarios: number[]}[]} findings The blocks of the verdict.
 * @property {Shares} shares Each scenario's figures for each origin.
 * @property {Frame[]} frames
 * @property {Origin[]} origins
 * @property {Record<string, Record<number, string> | undefined>} sources
 * @property {Record<string, string>} charts
 */

/** @typedef {{sizes: [smallest: number, largest: number], phrases: string[]}} Facts */
/**
 * Allocation sites, as columns with an entry for each site. A site whose origin is -1 is filtered
 * out. A key of `facts` lists a table row's origins by index in `report.origins`, such as `3,7`.
 * @typedef {Record<Measure | "origin" | "stacks", number[]> & {facts: Record<string, Facts | undefined> | null}} Columns
 */

/**
 * @typedef {object} Timeline
 * @property {string} of The name of its scenario.
 * @property {[seconds: number, bytes: number][]} points
 * @property {[origin: number, bytes: number][][]} held
 */

/**
 * @typedef {object} Details
 * @property {string} overview HTML that is already escaped.
 * @property {string | null} series
 * @property {Record<string, Columns>} parts Always `steady`, and any of `first`, `foreign` and `before`.
 * @property {Timeline | null} timeline
 */

const packed = (document.getElementById("data")?.textContent ?? "").split("\n");

/** @type {Report} */
export let report;
/**
 * What each scenario contributes to each site in the sum of all scenarios. It has the same keys as
 * the sum's `parts`, and is undefined until `unpackSplit` has finished.
 * @type {Record<string, Shares>}
 */
export let split;
/** @type {Promise<typeof split> | undefined} */
let unpacking;

export async function unpackReport() {
  report = await parse(packed[0]);
}

export async function unpackSplit() {
  split = await (unpacking ??= parse(packed[2]));
}

/** @returns {Promise<Details>} */
export const unpackSum = () => parse(packed[1]);

/** @type {(index: number) => Promise<Details>} */
export const unpackScenario = (index) => parse(packed[3 + index]);

/** The text that a search can find an origin by. @param {Origin} origin */
export const originText = ({ keys, path, places }) =>
  [keys.action, path, places.line, places.innermost].join(" ");

/** Whether a dependency allocates on behalf of the user's line. @param {Origin} origin */
export const isInDependency = ({ places }) => places.innermost !== places.line;

/** @param {string} base64 */
function parse(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

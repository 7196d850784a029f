// The sites of a scenario or of the sum: their stacks, and their sums by origin.

import { report } from "page/data";
import { rowsOf, zeros } from "page/grouping";

/** @import { Columns, Figures, Measure, Origin } from "page/data" */
/** @import { Row } from "page/grouping" */

/**
 * The frames of site `n` are from `starts[n]` up to `starts[n + 1]`, outermost first.
 * @typedef {{starts: Int32Array, frames: Int32Array}} Stacks
 */

/**
 * A cache of unpacked stacks, shared by all filtered views of the same sites.
 * @type {WeakMap<number[], Map<boolean, Stacks>>}
 */
const expanded = new WeakMap();

export class Sites {
  /** @type {Map<string, Row[]>} */
  #rows = new Map();

  /**
   * @param {Columns} columns
   * @param {Map<number, Figures>} origins Each wanted origin's figures. Other sites are left out.
   */
  constructor(columns, origins = sumsByOrigin(columns)) {
    this.columns = columns;
    /** The number of sites, including those that are left out. */
    this.count = columns.origin.length;
    this.origins = origins;
  }

  /** @param {(origin: Origin) => boolean} isWanted */
  only(isWanted) {
    const origins = [...this.origins].filter(([index]) => isWanted(report.origins[index]));
    return new Sites(this.columns, new Map(origins));
  }

  /** A new list with these sites, followed by `others`. @param {Sites} others */
  joined(others) {
    const columns = { ...this.columns };
    const measures = report.measures.map(({ key }) => key);
    for (const key of /** @type {const} */ (["origin", "stacks", ...measures])) {
      columns[key] = columns[key].concat(others.columns[key]);
    }
    const kept = [...sumsByOrigin(columns)].filter(
      ([index]) => this.origins.has(index) || others.origins.has(index),
    );
    return new Sites(columns, new Map(kept));
  }

  /** Whether any site has a stack. A baseline's sites have none. */
  get hasStacks() {
    return this.columns.stacks.length > 2 * this.count;
  }

  /**
   * Whether the sites have figures for `measure`. A baseline's sites have no peaks, and a run may
   * not have recorded time or waste.
   * @param {Measure} measure
   */
  knows(measure) {
    if (measure === "time" || measure === "waste") return this.columns[measure].some(Boolean);
    return this.hasStacks || measure !== "peak";
  }

  /** @param {boolean} withStd */
  stacks(withStd) {
    const known = expanded.get(this.columns.stacks) ?? new Map();
    expanded.set(this.columns.stacks, known);
    if (!known.has(withStd)) known.set(withStd, this.#expand(withStd));
    return /** @type {Stacks} */ (known.get(withStd));
  }

  /** @param {boolean} withStd */
  #expand(withStd) {
    const packed = this.columns.stacks;
    const isKept = report.frames.map(({ home }) => Number(withStd || home !== "std"));
    const starts = new Int32Array(this.count + 1);
    let most = 0;
    for (let head = 0; head < packed.length; head += 2 + packed[head + 1])
      most += packed[head] + packed[head + 1];
    // This is sized as if no frame were dropped. The part that is never written to takes no memory.
    const frames = new Int32Array(most);
    // `kept[n]` is how many of the previous stack's `n` outermost frames were kept.
    const kept = [0];
    let at = 0;
    for (let site = 0; site < this.count; site++) {
      const shared = packed[at++];
      const length = shared + packed[at++];
      const start = starts[site];
      if (shared > 0) frames.copyWithin(start, starts[site - 1], starts[site - 1] + kept[shared]);
      for (let depth = shared; depth < length; depth++) {
        const frame = packed[at++];
        frames[start + kept[depth]] = frame;
        kept[depth + 1] = kept[depth] + isKept[frame];
      }
      starts[site + 1] = start + kept[length];
    }
    return { starts, frames };
  }

  /** @param {string} grouping */
  rows(grouping) {
    const rows = this.#rows.get(grouping) ?? rowsOf(this.origins, grouping);
    this.#rows.set(grouping, rows);
    return rows;
  }

  /** The indexes of the sites that have one of `origins`. */
  members(origins = this.origins) {
    const isWanted = new Uint8Array(report.origins.length);
    for (const origin of origins.keys()) isWanted[origin] = 1;
    const sites = new Int32Array(this.count);
    let found = 0;
    for (let site = 0; site < this.count; site++) {
      if (isWanted[this.columns.origin[site]]) sites[found++] = site;
    }
    return sites.subarray(0, found);
  }
}

/** @param {Columns} columns */
function sumsByOrigin({ origin, time, allocs, bytes, peak, leak, waste }) {
  /** @type {Map<number, Figures>} */
  const sums = new Map();
  for (let site = 0; site < origin.length; site++) {
    if (origin[site] < 0) continue;
    let sum = sums.get(origin[site]);
    if (!sum) sums.set(origin[site], (sum = zeros()));
    sum.time += time[site];
    sum.allocs += allocs[site];
    sum.bytes += bytes[site];
    sum.peak += peak[site];
    sum.leak += leak[site];
    sum.waste += waste[site];
  }
  return sums;
}

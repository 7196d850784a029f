// A scenario's sites: their stacks, and their sums by line, type, function or crate.

import { MEASURES, placeText } from "page/data";

/** @import { Columns, LineFacts, Measure, Origin, Report } from "page/data" */

/**
 * The frames of site `n` are from `starts[n]` up to `starts[n + 1]`, outermost first.
 * @typedef {{starts: Int32Array, frames: Int32Array}} Stacks
 */

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} title
 * @property {string} place
 * @property {Origin} origin That of its first site.
 * @property {Set<number>} origins
 * @property {Record<Measure, number>} figures
 * @property {LineFacts | undefined} facts
 */

/**
 * What a row is called, and where it is.
 * @param {Origin} origin
 * @param {string} grouping
 */
export function describe(origin, grouping) {
  const { action, label, path, file, name } = origin;
  switch (grouping) {
    case "type":
      return { key: label, title: label, place: "" };
    case "function":
      return { key: name ?? "unknown", title: name ?? "unknown", place: "" };
    case "crate":
      return { key: origin.crate, title: origin.crate, place: "" };
    default: {
      const place =
        (file === null ? "unknown line" : placeText(origin)) + (name ? ` in ${name}` : "");
      return { key: `${place} ${action} ${path ?? ""}`, title: action, place };
    }
  }
}

const zeros = () => ({ allocs: 0, bytes: 0, peak: 0, leak: 0, avoidable: 0 });

export class Sites {
  /** @type {Map<boolean, Stacks>} */
  #stacks = new Map();
  /** @type {Map<string, Row[]>} */
  #rows = new Map();

  /**
   * @param {Report} report
   * @param {Columns} columns
   */
  constructor(report, columns) {
    this.report = report;
    this.columns = columns;
    this.count = columns.origin.length;
  }

  static empty(/** @type {Report} */ report) {
    const figures = { allocs: [], bytes: [], peak: [], leak: [], avoidable: [] };
    return new Sites(report, { ...figures, origin: [], advice: [], stacks: [], lines: {} });
  }

  /** These sites, and then the others. @param {Sites} others */
  joined(others) {
    const columns = { ...this.columns };
    for (const key of /** @type {const} */ (["origin", "advice", "stacks"])) {
      columns[key] = columns[key].concat(others.columns[key]);
    }
    for (const { key } of MEASURES) columns[key] = columns[key].concat(others.columns[key]);
    return new Sites(this.report, columns);
  }

  /** A baseline keeps none. */
  get hasStacks() {
    return this.columns.stacks.length > 2 * this.count;
  }

  /** A baseline keeps no site's peak or advice. @param {Measure} measure */
  knows(measure) {
    return this.hasStacks || !["peak", "avoidable"].includes(measure);
  }

  /** @param {boolean} withStd */
  stacks(withStd) {
    const stacks = this.#stacks.get(withStd) ?? this.#expand(withStd);
    this.#stacks.set(withStd, stacks);
    return stacks;
  }

  /** @param {boolean} withStd */
  #expand(withStd) {
    const packed = this.columns.stacks;
    const isKept = Uint8Array.from(this.report.frames, ({ home }) =>
      Number(withStd || home !== "std"),
    );
    const starts = new Int32Array(this.count + 1);
    let most = 0;
    for (let head = 0; head < packed.length; head += 2 + packed[head + 1])
      most += packed[head] + packed[head + 1];
    // What is never written to takes no memory.
    const frames = new Int32Array(most);
    // For each number of outer frames in the last stack, how many of them were kept.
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
    const rows = this.#rows.get(grouping) ?? this.#group(grouping);
    this.#rows.set(grouping, rows);
    return rows;
  }

  /** @param {string} grouping */
  #group(grouping) {
    const { origin: origins, lines } = this.columns;
    /** @type {Map<string, Row>} */
    const rows = new Map();
    /** @type {Map<number, Row>} */
    const rowOfOrigin = new Map();
    for (const index of new Set(origins)) {
      const origin = this.report.origins[index];
      const named = describe(origin, grouping);
      const row = rows.get(named.key) ?? {
        ...named,
        origin,
        origins: new Set(),
        figures: zeros(),
        facts: undefined,
      };
      row.origins.add(index);
      if (grouping === "line") row.facts ??= lines[index];
      rows.set(row.key, row);
      rowOfOrigin.set(index, row);
    }
    const sums = new Float64Array(this.report.origins.length);
    for (const { key } of MEASURES) {
      const figures = this.columns[key];
      sums.fill(0);
      for (let site = 0; site < this.count; site++) sums[origins[site]] += figures[site];
      for (const [index, row] of rowOfOrigin) row.figures[key] += sums[index];
    }
    // A line's saving is shared out among its sites, in fractions that say nothing.
    for (const { figures } of rows.values())
      figures.avoidable = Math.round(figures.avoidable * 10) / 10;
    return [...rows.values()];
  }

  /** @param {Row} row */
  sitesOf(row) {
    const isWanted = new Uint8Array(this.report.origins.length);
    for (const origin of row.origins) isWanted[origin] = 1;
    const sites = new Int32Array(this.count);
    let found = 0;
    for (let site = 0; site < this.count; site++) {
      if (isWanted[this.columns.origin[site]]) sites[found++] = site;
    }
    return sites.subarray(0, found);
  }
}

/** @param {Row[]} rows */
export function totalOf(rows) {
  const total = zeros();
  for (const { figures } of rows) {
    for (const { key } of MEASURES) total[key] += figures[key];
  }
  return total;
}

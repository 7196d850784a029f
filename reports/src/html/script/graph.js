// The data behind a flame graph: call stacks merged by function. Each stack ends in an extra frame
// for the type that it allocates.

import { report } from "page/data";
import { Branch, END } from "page/tree";

/** @import { Measure } from "page/data" */
/** @import { Sites } from "page/sites" */
/** @import { KeyAt } from "page/tree" */

/**
 * @typedef {object} Name
 * @property {string[]} labels Longest first. The last is the function's own name.
 * @property {string} sort `own`, `library`, `std` or `type`.
 */

/** The limit on how many levels are drawn at once. Zooming in shows deeper levels. */
export const MOST_LEVELS = 32;

/** Each function and type of the report. A branch's key is an index into this. @type {Name[]} */
export const names = [];
/** @type {Map<string, number>} */
const keys = new Map();

/** @type {(labels: string[], sort: string) => number} */
function keyOf(labels, sort) {
  const text = `${sort} ${labels[0]}`;
  if (!keys.has(text)) {
    if (sort !== "type") labels.push(labels[0].split("::").at(-1) ?? "");
    keys.set(text, names.push({ labels, sort }) - 1);
  }
  return keys.get(text) ?? END;
}

const ofFrame = Int32Array.from(report.frames, (one) => keyOf([one.name, one.short], one.home));
const ofType = Int32Array.from(report.origins, (one) => keyOf([one.keys.type], "type"));
const ofFunction = Int32Array.from(report.origins, (one) => keyOf([one.keys.function], "own"));

export class Graph {
  /** @type {Map<string, Branch>} */
  #roots = new Map();
  /** @type {Map<Measure, {before: Float64Array, after: Float64Array}>} */
  #sides = new Map();

  /**
   * @param {Sites} after
   * @param {Sites | null} before If this is given, the graph holds the sites of both runs.
   */
  constructor(after, before) {
    this.sites = before ? after.joined(before) : after;
    this.isDifference = before !== null;
    this.countAfter = after.count;
    this.isByFunction = [after, before].some((side) => side && side.count > 0 && !side.hasStacks);
  }

  /**
   * @param {boolean} withStd
   * @param {boolean} isInverted
   */
  root(withStd, isInverted) {
    const key = `${withStd} ${isInverted}`;
    const root =
      this.#roots.get(key) ?? new Branch(this.sites.members(), this.#keyAt(withStd, isInverted));
    this.#roots.set(key, root);
    return root;
  }

  /**
   * @param {boolean} withStd
   * @param {boolean} isInverted
   * @returns {KeyAt}
   */
  #keyAt(withStd, isInverted) {
    const { origin } = this.sites.columns;
    if (this.isByFunction) {
      const levels = isInverted ? [ofType, ofFunction] : [ofFunction, ofType];
      return (site, depth) => levels[depth]?.[origin[site]] ?? END;
    }
    const { starts, frames } = this.sites.stacks(withStd);
    return (site, depth) => {
      const length = starts[site + 1] - starts[site];
      if (depth > length) return END;
      const index = isInverted ? length - depth : depth;
      return index === length ? ofType[origin[site]] : ofFrame[frames[starts[site] + index]];
    };
  }

  /**
   * Builds the wide branches ahead of time, yielding often, so that later clicks are quick.
   * @param {boolean} withStd
   */
  *prepare(withStd) {
    const { allocs } = this.sites.columns;
    for (const isInverted of [false, true]) {
      yield;
      const root = this.root(withStd, isInverted);
      const wide = [root];
      for (const branch of wide) {
        yield;
        if (branch.depth >= MOST_LEVELS) continue;
        wide.push(...branch.children.filter((child) => child.sum(allocs) * 200 > root.sum(allocs)));
      }
    }
  }

  /** Each run's figures by site, with zeros for the other run's sites. @param {Measure} measure */
  sides(measure) {
    const figures = this.sites.columns[measure];
    const sides = this.#sides.get(measure) ?? {
      before: Float64Array.from(figures).fill(0, 0, this.countAfter),
      after: Float64Array.from(figures).fill(0, this.countAfter),
    };
    this.#sides.set(measure, sides);
    return sides;
  }
}

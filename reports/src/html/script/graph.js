// What a flame graph is drawn from: stacks by function, with the type at their tip.

import { Branch, END } from "page/tree";

/** @import { Measure, Report } from "page/data" */
/** @import { Sites } from "page/sites" */
/** @import { KeyAt } from "page/tree" */

/**
 * @typedef {object} Name
 * @property {string[]} labels Longest first. The last is the function's own name.
 * @property {string} sort `own`, `library`, `std` or `type`.
 */

/** Zooming in shows those below. */
export const MOST_LEVELS = 32;

/** Numbers each function and type of a report. */
class Names {
  /** @type {Name[]} */
  all = [];
  /** @type {Map<string, number>} */
  #keys = new Map();

  /** @param {Report} report */
  constructor({ frames, origins }) {
    this.ofFrame = Int32Array.from(frames, ({ name, short, home }) =>
      this.#key([name, short], home),
    );
    this.ofType = Int32Array.from(origins, ({ label }) => this.#key([label], "type"));
    this.ofFunction = Int32Array.from(origins, ({ name }) => this.#key([name ?? "unknown"], "own"));
  }

  /**
   * @param {string[]} labels
   * @param {string} sort
   */
  #key(labels, sort) {
    const text = `${sort} ${labels[0]}`;
    if (!this.#keys.has(text)) {
      this.#keys.set(text, this.all.length);
      if (sort !== "type") labels.push(labels[0].split("::").at(-1) ?? "");
      this.all.push({ labels, sort });
    }
    return this.#keys.get(text) ?? END;
  }
}

/** @type {WeakMap<Report, Names>} */
const namesOf = new WeakMap();

export class Graph {
  /** @type {Map<string, Branch>} */
  #roots = new Map();
  /** @type {Map<Measure, {before: Float64Array, after: Float64Array}>} */
  #sides = new Map();

  /**
   * @param {Sites} after
   * @param {Sites | null} before With this, it holds the sites of both runs.
   */
  constructor(after, before) {
    this.sites = before ? after.joined(before) : after;
    this.isDifference = before !== null;
    this.countAfter = after.count;
    this.isByFunction = [after, before].some((side) => side && side.count > 0 && !side.hasStacks);
    this.names = namesOf.get(after.report) ?? new Names(after.report);
    namesOf.set(after.report, this.names);
  }

  /**
   * @param {boolean} withStd
   * @param {boolean} isInverted
   */
  root(withStd, isInverted) {
    const key = `${withStd} ${isInverted}`;
    let root = this.#roots.get(key);
    if (!root) {
      root = new Branch(
        this.sites.members(),
        this.#keyAt(withStd, isInverted),
        this.names.all.length,
      );
      this.#roots.set(key, root);
    }
    return root;
  }

  /**
   * @param {boolean} withStd
   * @param {boolean} isInverted
   * @returns {KeyAt}
   */
  #keyAt(withStd, isInverted) {
    const { ofFrame, ofType, ofFunction } = this.names;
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
   * Works out the wide branches, a step at a time, so that no click has to.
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

  /** Each run's figures, with zeros for the other's sites. @param {Measure} measure */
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

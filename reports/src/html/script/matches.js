// Finds the flame graph's frames that match a search, even those too narrow or too deep to draw.

import { END } from "page/tree";

/** @import { Branch } from "page/tree" */

/**
 * @typedef {object} Match
 * @property {number} key The key of the function or the type.
 * @property {number} sum The total figure of the sites whose stacks have this key.
 * @property {number} site The largest of those sites.
 */

export class Matches {
  /** The total figure of the sites whose stacks have any match. */
  sum = 0;
  /**
   * For each site, the depth of its deepest matching frame, counting from 1. Zero if none matches.
   */
  #depths;
  #figures;
  #keyAt;

  /**
   * @param {Branch} root
   * @param {boolean[]} isWanted For each key of a function or type, whether the search matches it.
   * @param {ArrayLike<number>} figures
   */
  constructor({ sites, keyAt }, isWanted, figures) {
    this.#depths = new Int32Array(figures.length);
    this.#figures = figures;
    this.#keyAt = keyAt;
    /** @type {Map<number, Match>} */
    const found = new Map();
    // A recursive function is on one stack many times, and counts once.
    const lastSite = new Int32Array(isWanted.length).fill(-1);
    for (const site of sites) {
      if (figures[site] === 0) continue;
      for (let depth = 0, key = keyAt(site, 0); key !== END; key = keyAt(site, ++depth)) {
        if (!isWanted[key]) continue;
        this.#depths[site] = depth + 1;
        if (lastSite[key] === site) continue;
        lastSite[key] = site;
        const match = found.get(key) ?? { key, sum: 0, site };
        match.sum += figures[site];
        if (figures[site] > figures[match.site]) match.site = site;
        found.set(key, match);
      }
      if (this.#depths[site] > 0) this.sum += figures[site];
    }
    /** The functions and types that match, largest first. */
    this.all = [...found.values()].toSorted((a, b) => b.sum - a.sum);
  }

  /**
   * The total figure of the branch's sites that have a match at the branch's frame or deeper.
   * @param {Branch} branch
   */
  within({ sites, depth }) {
    let sum = 0;
    for (const site of sites) if (this.#depths[site] >= depth) sum += this.#figures[site];
    return sum;
  }

  /**
   * The keys of the frames from the root down to a match, in the stack of its largest site.
   * @param {Match} match
   */
  pathTo({ key, site }) {
    const path = [];
    while (path.at(-1) !== key) path.push(this.#keyAt(site, path.length));
    return path;
  }
}

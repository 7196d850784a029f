// Arranges allocation sites in a tree by call stack. A branch's children are computed on first use.

import { report } from "page/data";

/**
 * Gives the key of a site's frame at `depth`, or `END` if the site's stack is not that deep.
 * @typedef {(site: number, depth: number) => number} KeyAt
 */

export const END = -1;

/** Scratch counters for `#split`: one for each key and for `END`. All zeros between uses. */
const counts = new Int32Array(1 + report.frames.length + 2 * report.origins.length);

/** A node of the tree. It holds the sites whose stacks start with the same `depth` frames. */
export class Branch {
  /** @type {Branch[] | undefined} */
  #children;
  /** @type {Int32Array} */
  sites = new Int32Array(0);
  /** How many frames lead to this branch, including its own. */
  depth = 0;
  /** @type {Map<ArrayLike<number>, number>} */
  sums = new Map();

  /**
   * @param {Int32Array} sites Its children share this memory, and reorder it.
   * @param {KeyAt} keyAt
   * @param {Branch | null} parent
   * @param {number} key
   */
  constructor(sites, keyAt, parent = null, key = END) {
    this.sites = sites;
    this.keyAt = keyAt;
    this.parent = parent;
    this.key = key;
    if (parent) this.depth = parent.depth + 1;
    if (parent && parent.sites.length === sites.length) this.sums = parent.sums;
  }

  /** @param {ArrayLike<number>} figures One for each site. */
  sum(figures) {
    let sum = this.sums.get(figures);
    if (sum !== undefined) return sum;
    sum = 0;
    const { sites } = this;
    for (let index = 0; index < sites.length; index++) sum += figures[sites[index]];
    this.sums.set(figures, sum);
    return sum;
  }

  /** The branches one frame deeper. A site whose stack ends here is in none of them. */
  get children() {
    this.#children ??= this.#split();
    return this.#children;
  }

  /** The keys that lead here from the root. @returns {number[]} */
  get path() {
    const keys = [];
    for (let at = /** @type {Branch} */ (this); at.parent; at = at.parent) keys.push(at.key);
    return keys.toReversed();
  }

  /**
   * The branch to zoom out to, which is the nearest ancestor that has more sites. If a chain of
   * ancestors all have those same sites, it is the outermost of them. It is the root if no ancestor
   * has more sites.
   */
  get wider() {
    let at = /** @type {Branch} */ (this);
    while (at.parent?.sites.length === this.sites.length) at = at.parent;
    at = at.parent ?? at;
    while (at.parent?.sites.length === at.sites.length) at = at.parent;
    return at;
  }

  /** The deepest branch that the keys in `path` lead to. @param {number[]} path */
  follow(path) {
    let branch = /** @type {Branch} */ (this);
    for (const key of path) {
      const child = branch.children.find((each) => each.key === key);
      if (!child) break;
      branch = child;
    }
    return branch;
  }

  /**
   * Makes the children with a counting sort by the next frame. A key's slot in `counts` is the key
   * plus one, so that `END` (-1) gets slot 0.
   */
  #split() {
    const { sites, keyAt, depth } = this;
    const slots = new Int32Array(sites.length);
    const used = [];
    for (let index = 0; index < sites.length; index++) {
      const slot = keyAt(sites[index], depth) + 1;
      slots[index] = slot;
      if (counts[slot]++ === 0) used.push(slot);
    }
    const children = [];
    let start = 0;
    for (const slot of used) {
      const end = start + counts[slot];
      if (slot > 0) children.push(new Branch(sites.subarray(start, end), keyAt, this, slot - 1));
      counts[slot] = start;
      start = end;
    }
    if (used.length > 1) {
      const unsorted = sites.slice();
      for (let index = 0; index < sites.length; index++)
        sites[counts[slots[index]]++] = unsorted[index];
    }
    for (const slot of used) counts[slot] = 0;
    return children;
  }
}

// Where the frames of a flame graph go.

import { MOST_LEVELS } from "page/graph";

/** @import { Branch } from "page/tree" */

/** @typedef {{branch: Branch, left: number, width: number, level: number}} Box In pixels. */
/** @typedef {(branch: Branch) => number} Amount */

const NARROWEST = 4;
const NARROWEST_CHANGED = 12;
/** Zooming in shows what this leaves out. */
const MOST_BOXES = 900;
const MOST_ANCESTORS = 3;

/**
 * Level by level, and from left to right.
 * @param {Branch} zoomed
 * @param {ArrayLike<number>} figures
 * @param {Amount} changeOf How far it differs between two runs.
 * @param {number} fullWidth
 */
export function layOut(zoomed, figures, changeOf, fullWidth) {
  const above = [];
  for (let at = zoomed.parent; at; at = at.parent) {
    if (above.length < MOST_ANCESTORS || !at.parent) above.push(at);
  }
  /** @type {Box[]} */
  const boxes = [...above.toReversed(), zoomed].map((branch, level) => ({
    branch,
    left: 0,
    width: fullWidth,
    level,
  }));
  // The list grows while it is read.
  for (let index = above.length; index < boxes.length && boxes.length < MOST_BOXES; index++) {
    const box = boxes[index];
    if (box.level >= above.length + MOST_LEVELS) break;
    let { left } = box;
    for (const { branch, width } of shareOut(box, figures, changeOf)) {
      boxes.push({ branch, left, width, level: box.level + 1 });
      left += width;
    }
  }
  return boxes;
}

/**
 * The children of a box that are drawn, widest first. A narrow one that changed takes room from
 * the others, since it may be what the reader came for.
 * @param {Box} box
 * @param {ArrayLike<number>} figures
 * @param {Amount} changeOf
 */
function shareOut({ branch: parent, width: room }, figures, changeOf) {
  const scale = room / parent.sum(figures);
  const children = parent.children.map((branch) => ({
    branch,
    width: branch.sum(figures) * scale,
  }));
  const widened = children
    .filter(({ branch, width }) => width < NARROWEST_CHANGED && changeOf(branch) > 1e-6)
    .toSorted((a, b) => changeOf(b.branch) - changeOf(a.branch))
    .slice(0, Math.max(Math.floor(room / 2 / NARROWEST_CHANGED), 1));
  const each = Math.min(NARROWEST_CHANGED, room);
  const squeeze = 1 - (widened.length * each) / room;
  for (const child of children) {
    child.width = widened.includes(child) ? each : child.width * squeeze;
  }
  return children.filter(({ width }) => width >= NARROWEST).toSorted((a, b) => b.width - a.width);
}

/**
 * The index of the box that a key leads to, or -1.
 * @param {Box[]} boxes
 * @param {Box} from
 * @param {string} key
 */
export function neighbour(boxes, from, key) {
  switch (key) {
    case "ArrowLeft":
      return boxes.indexOf(from) - 1;
    case "ArrowRight":
      return boxes.indexOf(from) + 1;
    case "ArrowDown":
      return boxes.findIndex(({ level, left }) => level === from.level + 1 && left >= from.left);
    case "ArrowUp":
      return boxes.findLastIndex(
        ({ level, left }) => level === from.level - 1 && left <= from.left,
      );
    default:
      return -1;
  }
}

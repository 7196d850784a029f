// Where the frames of a flame graph go.

import { MOST_LEVELS } from "page/graph";

/** @import { Branch } from "page/tree" */

/** @typedef {{branch: Branch, left: number, width: number, level: number}} Box In pixels. */
/** @typedef {(branch: Branch) => number} Amount */

const NARROWEST = 4;
const WIDENED = 12;
/** The rough limit on how many frames are drawn at once. Zooming in shows the other frames. */
const MOST_BOXES = 900;
const MOST_ANCESTORS = 3;

/**
 * The boxes to draw, level by level and from left to right.
 * @param {Branch} zoomed
 * @param {ArrayLike<number>} figures
 * @param {Amount} interestOf How far a branch differs between two runs, or how much of it a search found.
 * @param {number} fullWidth
 */
export function layOut(zoomed, figures, interestOf, fullWidth) {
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
  // Each box appends its children to `boxes`, so the loop goes level by level.
  for (let index = above.length; index < boxes.length && boxes.length < MOST_BOXES; index++) {
    const box = boxes[index];
    if (box.level >= above.length + MOST_LEVELS) break;
    let { left } = box;
    for (const { branch, width } of shareOut(box, figures, interestOf)) {
      boxes.push({ branch, left, width, level: box.level + 1 });
      left += width;
    }
  }
  return boxes;
}

/**
 * The children of a box that are drawn, widest first. A narrow child that changed or matches the
 * search is widened at the others' expense, so that it can be seen.
 * @param {Box} box
 * @param {ArrayLike<number>} figures
 * @param {Amount} interestOf
 */
function shareOut({ branch: parent, width: room }, figures, interestOf) {
  const scale = room / parent.sum(figures);
  const children = parent.children.map((branch) => {
    const width = branch.sum(figures) * scale;
    return { branch, width, interest: width < WIDENED ? interestOf(branch) : 0 };
  });
  const widened = children
    .filter(({ interest }) => interest > 1e-6)
    .toSorted((a, b) => b.interest - a.interest)
    .slice(0, Math.max(Math.floor(room / 2 / WIDENED), 1));
  const each = Math.min(WIDENED, room);
  const squeeze = 1 - (widened.length * each) / room;
  for (const child of children) {
    child.width = widened.includes(child) ? each : child.width * squeeze;
  }
  return children.filter(({ width }) => width >= NARROWEST).toSorted((a, b) => b.width - a.width);
}

/**
 * The index of the box that an arrow key moves to. It is out of range if there is none.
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

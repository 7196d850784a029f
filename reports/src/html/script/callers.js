// All the ways that lead to a row, each with its share. The reader follows them outwards.

import { amount } from "page/amounts";
import { MEASURES, measureOf, placeText } from "page/data";
import { button, count, make, muted, share } from "page/dom";
import { paged } from "page/table";
import { Branch, END } from "page/tree";
import { parsePath } from "page/view";

/** @import { Frame, Place } from "page/data" */
/** @import { Child } from "page/dom" */
/** @import { Sites } from "page/sites" */
/** @import { KeyAt } from "page/tree" */
/** @import { View } from "page/view" */

const PAGE = 8;
const FRAMES_OF_A_CALLER = 4;

/**
 * @param {Sites} sites
 * @param {Int32Array} members The sites of the row.
 * @param {View} view
 * @param {(place: Place) => Child} showSource
 * @returns {Child[]}
 */
export function callers(sites, members, view, showSource) {
  const { frames } = sites.report;
  const figures = sites.columns[measureOf(view.by).key];
  const root = tree(sites, members, view);
  const chosen = root.follow(parsePath(view.via));
  const fork = onlyWayOn(chosen, Infinity);

  const bySize = (/** @type {Branch} */ a, /** @type {Branch} */ b) =>
    b.sum(figures) - a.sum(figures);
  const [shown, pages] = paged(fork.children.toSorted(bySize), PAGE, "callers", view);
  const cards = shown.map((branch) => {
    const steps = onlyWayOn(branch, FRAMES_OF_A_CALLER - 1).path.slice(fork.depth);
    const follow = button(
      `caller-${branch.key}`,
      { via: branch.path.join("."), callers: "0" },
      "Follow",
    );
    follow.dataset.heir = "#callers-back";
    const heading = make(
      "div",
      { className: "controls" },
      amounts(sites, branch, root, view),
      follow,
    );
    return make("div", { className: "caller" }, heading, stack(steps.map((key) => frames[key])));
  });

  const isFollowed = chosen !== root;
  const back = button(
    "callers-back",
    { via: chosen.wider.path.join("."), callers: "0" },
    "One step back",
  );
  back.dataset.heir = "#callers-heading";
  const ways = fork.children.length;
  const endingHere =
    fork.sum(figures) - fork.children.reduce((sum, child) => sum + child.sum(figures), 0);
  return [
    make("h3", { id: "callers-heading", tabIndex: -1 }, "Callers"),
    isFollowed && make("div", { className: "controls" }, amounts(sites, chosen, root, view), back),
    isFollowed && showSource(frames[chosen.key]),
    stack(fork.path.map((key) => frames[key])),
    ways > 0 && make("p", {}, muted(`${count(ways, ["way leads", "ways lead"])} here:`)),
    ...cards,
    pages,
    ways > 0 &&
      endingHere > 1e-6 &&
      muted(`${share(endingHere, root.sum(figures))} have no further caller.`),
  ];
}

/**
 * With std folded, a stack starts at the user's own frame. That of a crate, or of a line in one,
 * starts in that crate.
 * @param {Sites} sites
 * @param {Int32Array} members
 * @param {View} view
 */
function tree(sites, members, view) {
  const { starts, frames } = sites.stacks(Boolean(view.std));
  const isOwn = sites.report.frames.map(({ home }) => home === "own");
  const innermost = new Int32Array(sites.count);
  const skipsLibraries = !view.std && !["crate", "innermost"].includes(view.group);
  for (let index = 0; index < members.length; index++) {
    const site = members[index];
    const last = starts[site + 1] - 1;
    let at = skipsLibraries ? last : -1;
    while (at >= starts[site] && !isOwn[frames[at]]) at--;
    innermost[site] = at >= starts[site] ? at : last;
  }
  /** @type {KeyAt} */
  const keyAt = (site, depth) => {
    const at = innermost[site] - depth;
    return at >= starts[site] ? frames[at] : END;
  };
  return new Branch(members, keyAt, isOwn.length);
}

/**
 * Outwards, for as long as all of its sites have one caller.
 * @param {Branch} branch
 * @param {number} mostSteps
 */
function onlyWayOn(branch, mostSteps) {
  let at = branch;
  while (at.depth - branch.depth < mostSteps && at.children[0]?.sites.length === at.sites.length) {
    at = at.children[0];
  }
  return at;
}

/**
 * @param {Sites} sites
 * @param {Branch} branch
 * @param {Branch} root
 * @param {View} view
 */
function amounts({ columns }, branch, root, view) {
  const chosen = columns[measureOf(view.by).key];
  const phrases = [];
  for (const { key } of MEASURES) {
    const sum = branch.sum(columns[key]);
    if (sum > 0) phrases.push(amount(key, sum));
  }
  return make(
    "span",
    {},
    make("b", {}, share(branch.sum(chosen), root.sum(chosen))),
    ` ${phrases.join(", ")}`,
  );
}

/** @param {Frame[]} frames Innermost first. */
function stack(frames) {
  const item = (/** @type {Frame} */ frame) => {
    const name = frame.home === "own" ? frame.short : frame.name;
    return make(
      "li",
      { className: frame.home, title: frame.name },
      name,
      " ",
      muted(placeText(frame) + (frame.loop === null ? "" : `, in the loop at line ${frame.loop}`)),
    );
  };
  return make("ol", { className: "stack" }, ...frames.map(item));
}

// The callers that lead to a row, each with its share. The user follows them outwards.

import { parsePath } from "page/address";
import { amount, count, share } from "page/amounts";
import { report } from "page/data";
import { button, controls, make, muted } from "page/dom";
import { source } from "page/source";
import { paged } from "page/table";
import { Branch, END } from "page/tree";
import { view } from "page/view";

/** @import { Sites } from "page/sites" */

const PAGE = 8;
const FRAMES_OF_A_CALLER = 4;
const isOwn = report.frames.map(({ home }) => home === "own");

/**
 * @param {Sites} sites
 * @param {Int32Array} members The sites of the row.
 */
export function callers(sites, members) {
  const figures = sites.columns[view.by];
  const root = tree(sites, members);
  const chosen = root.follow(parsePath(view.via));
  const fork = onlyWayOn(chosen, Infinity);

  /**
   * Shows a branch's percentage of the row's total in the chosen measure, followed by each of the
   * branch's figures that is above zero.
   * @param {Branch} branch
   */
  const amounts = (branch) => {
    const some = report.measures.filter(({ key }) => branch.sum(sites.columns[key]) > 0);
    const phrases = some.map(({ key }) => amount(key, branch.sum(sites.columns[key])));
    const part = make("b", {}, share(branch.sum(figures), root.sum(figures)));
    return make("span", {}, part, ` ${phrases.join(", ")}`);
  };
  const ways = fork.children.toSorted((a, b) => b.sum(figures) - a.sum(figures));
  const [shown, pages] = paged(ways, PAGE, "callers");
  const cards = shown.map((branch) => {
    const steps = onlyWayOn(branch, FRAMES_OF_A_CALLER - 1).path.slice(fork.depth);
    const follow = wayTo(branch, `caller-${branch.key}`, "Follow");
    follow.dataset.heir = "#callers-back";
    return make("div", { className: "caller" }, controls(amounts(branch), follow), stack(steps));
  });

  const back = wayTo(chosen.wider, "callers-back", "One step back");
  back.dataset.heir = "#callers-heading";
  const endingHere = ways.reduce((left, way) => left - way.sum(figures), fork.sum(figures));
  const ending = `${share(endingHere, root.sum(figures))} have no further caller.`;
  const forks = `${count(ways.length, "way leads", "ways lead")} here:`;
  return [
    make("h3", { id: "callers-heading", tabIndex: -1 }, "Callers"),
    chosen !== root && controls(amounts(chosen), back),
    chosen !== root && source(report.frames[chosen.key]),
    stack(fork.path),
    ways.length > 0 && make("p", {}, muted(forks)),
    ...cards,
    pages,
    ways.length > 0 && endingHere > 1e-6 && muted(ending),
  ];
}

/** @type {(branch: Branch, id: string, title: string) => HTMLElement} */
const wayTo = (branch, id, title) =>
  button(id, { via: branch.path.join("."), callers: "0" }, title);

/**
 * A row's stacks as a tree, innermost frame first. When std's frames are hidden, each stack starts
 * at the user's innermost frame. Rows grouped by crate or by line in a dependency are the
 * exception: their stacks keep the dependency's frames.
 * @param {Sites} sites
 * @param {Int32Array} members
 */
function tree(sites, members) {
  const { starts, frames } = sites.stacks(Boolean(view.std));
  const innermost = new Int32Array(sites.count);
  const skipsLibraries = !view.std && !["crate", "innermost"].includes(view.group);
  for (let index = 0; index < members.length; index++) {
    const site = members[index];
    const last = starts[site + 1] - 1;
    let at = skipsLibraries ? last : -1;
    while (at >= starts[site] && !isOwn[frames[at]]) at--;
    innermost[site] = at >= starts[site] ? at : last;
  }
  return new Branch(members, (site, depth) => {
    const at = innermost[site] - depth;
    return at >= starts[site] ? frames[at] : END;
  });
}

/**
 * Follows a branch outwards, for as long as all of its sites have the same caller.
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

/** @param {number[]} keys The indexes of its frames, innermost first. */
function stack(keys) {
  const items = keys.map((key) => {
    const { name, short, home, file, line, loop } = report.frames[key];
    const place = file === null ? "" : file + (line === null ? "" : `:${line}`);
    const where = muted(place + (loop === null ? "" : `, in the loop at line ${loop}`));
    return make("li", { className: home, title: name }, home === "own" ? short : name, " ", where);
  });
  return make("ol", { className: "stack" }, ...items);
}

// A table that sorts, and shows its rows a page at a time.

import { brief, exact, isSize, number } from "page/amounts";
import { report } from "page/data";
import { button, make, muted } from "page/dom";
import { view } from "page/view";

/** @import { Figures, Measure } from "page/data" */
/** @import { Child } from "page/dom" */
/** @import { Key, View } from "page/view" */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {"ascending" | "descending" | null} [sorted]
 * @property {Partial<View>} [onSort]
 */

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/**
 * @param {string} id
 * @param {Column[]} columns The first is text, and the others are figures.
 * @param {HTMLElement[]} rows
 */
export function table(id, columns, rows) {
  const headers = columns.map(({ title, sorted, onSort }, index) => {
    const content = onSort ? button(`${id}-column-${index}`, onSort, title) : title;
    const className = index > 0 ? "n" : "";
    return make("th", { scope: "col", className, ariaSort: sorted ?? null }, content);
  });
  const head = make("thead", {}, make("tr", {}, ...headers));
  const element = make("table", { id }, head, make("tbody", {}, ...rows));
  for (const [index, { title }] of columns.entries()) {
    element.style.setProperty(`--label${index + 1}`, JSON.stringify(title));
  }
  return element;
}

/**
 * A column that sorts its table. A second press reverses the order, which puts `-` before `order`.
 * @param {string} title
 * @param {"sort" | "order"} key Where the view keeps the table's order.
 * @param {string} order Names sort upwards at first, and all else downwards.
 * @param {Partial<View>} resets
 * @returns {Column}
 */
export function sortingColumn(title, key, order, resets) {
  const [isUsual, isReversed] = [view[key] === order, view[key] === `-${order}`];
  const direction = (order === "name") === isReversed ? "descending" : "ascending";
  const onSort = { ...resets, [key]: isUsual ? `-${order}` : order };
  return { title, sorted: isUsual || isReversed ? direction : null, onSort };
}

/**
 * A row with a cell of text, and then the cells of figures.
 * @type {(name: Child[], ...cells: Child[]) => HTMLElement}
 */
export const tableRow = (name, ...cells) => make("tr", {}, make("td", {}, ...name), ...cells);

/**
 * A row with the total of other rows, or with an amount that those rows leave out.
 * @type {(title: string, ...cells: Child[]) => HTMLElement}
 */
export const totalRow = (title, ...cells) =>
  make("tr", { className: "total" }, make("td", {}, muted(title)), ...cells);

/** @param {string} text */
export const figureCell = (text) => make("td", { className: text === "0" ? "n zero" : "n" }, text);

/**
 * A cell with a figure in short form. For a size, the tooltip has the exact number of bytes.
 * @param {Measure} measure
 * @param {number} figure
 */
export function amountCell(measure, figure) {
  const cell = figureCell(brief(measure, figure));
  if (isSize(measure)) cell.title = exact(measure, figure);
  return cell;
}

/**
 * A cell for each measure. The chosen measure's cell has a bar for its share of `whole`.
 * @param {Figures} figures
 */
export function measureCells(figures, whole = 0) {
  return report.measures.map(({ key }) => {
    const cell = amountCell(key, figures[key]);
    if (whole > 0 && key === view.by) {
      cell.classList.add("share");
      cell.style.setProperty("--share", `${(100 * figures[key]) / whole}%`);
    }
    return cell;
  });
}

/**
 * The items on the page that the view asks for, and the buttons that lead to the others.
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 * @param {Key} key
 * @param {string} asked
 * @returns {[Item[], Child]}
 */
export function paged(items, size, key, asked = view[key]) {
  const last = Math.max(Math.ceil(items.length / size) - 1, 0);
  const page = Math.min(Math.max(Math.trunc(Number(asked)) || 0, 0), last);
  const shown = items.slice(page * size, (page + 1) * size);
  if (last === 0) return [shown, null];

  const step = (/** @type {string} */ title, /** @type {number} */ to) => {
    const within = Math.min(Math.max(to, 0), last);
    const element = button(`${key}-${title}`, { [key]: String(within) }, title);
    // This sets `aria-disabled` and not `disabled`, which would take the focus off the button.
    element.ariaDisabled = String(within === page);
    return element;
  };
  const first = page * size + 1;
  const where = `${number(first)} to ${number(first + shown.length - 1)} of ${number(items.length)}`;
  const steps = [
    step("First", 0),
    step("Previous", page - 1),
    step("Next", page + 1),
    step("Last", last),
  ];
  return [shown, make("div", { className: "choice controls" }, ...steps, muted(where))];
}

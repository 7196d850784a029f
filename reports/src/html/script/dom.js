// Makes elements. Text always goes in as text.

import { go } from "page/view";

/** @import { Key, View } from "page/view" */
/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {{element: HTMLElement, update: (view: View) => void}} Part */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} text */
export const muted = (text) => make("span", { className: "muted" }, text);

/** @param {string} text */
export const code = (text) => make("code", {}, text);

/**
 * @param {string} text
 * @param {boolean} isBad
 */
export const badge = (text, isBad) =>
  make("span", { className: isBad ? "badge bad" : "badge" }, text);

/**
 * @param {string} id It gets the focus back when its part is drawn again.
 * @param {Partial<View>} changes
 * @param {Child[]} children
 */
export function button(id, changes, ...children) {
  return make("button", { id, onclick: () => go(changes) }, ...children);
}

const FIGURE = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const SHARE = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });

/** @param {number} figure */
export const number = (figure) => FIGURE.format(figure);

/** @param {number} change */
export function signed(change) {
  const rounded = Math.round(change * 1e6) / 1e6 || 0;
  return (rounded > 0 ? "+" : "") + number(rounded);
}

/**
 * @param {number} some
 * @param {number} whole
 */
export const share = (some, whole) => SHARE.format(whole > 0 ? some / whole : 0);

/** @param {string} query Each of its words must be in a text, in any case. */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/**
 * A part that is drawn again when one of `keys` changes, or the window's width does.
 * @param {Key[]} keys
 * @param {(view: View) => Child[]} draw
 * @returns {Part}
 */
export function part(keys, draw) {
  const element = make("div", { tabIndex: -1 });
  let drawnFor = "";
  const update = (/** @type {View} */ view) => {
    const inputs = JSON.stringify([innerWidth, ...keys.map((key) => view[key])]);
    if (inputs === drawnFor) return;
    drawnFor = inputs;
    const focused = element.contains(document.activeElement) ? document.activeElement : null;
    element.replaceChildren(make("div", {}, ...draw(view)));
    if (!focused) return;
    element.focus({ preventScroll: true });
    document.getElementById(focused.id || "none")?.focus({ preventScroll: true });
  };
  return { element, update };
}

/**
 * Parts and plain nodes, as one part.
 * @param {HTMLElement} element
 * @param {(Part | Child)[]} children
 * @returns {Part}
 */
export function group(element, ...children) {
  /** @type {Part[]} */
  const parts = [];
  for (const child of children) {
    if (typeof child === "string" || child instanceof Node) {
      element.append(child);
    } else if (child) {
      element.append(child.element);
      parts.push(child);
    }
  }
  const update = (/** @type {View} */ view) => {
    for (const each of parts) each.update(view);
  };
  return { element, update };
}

/** @param {(Part | Child)[]} children */
export const controls = (...children) => group(make("div", { className: "controls" }), ...children);

/**
 * @param {Key} key
 * @param {string} value
 * @param {Partial<View>} resets
 */
function setting(key, value, resets) {
  const changes = { ...resets };
  changes[key] = value;
  return changes;
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} label
 * @param {Key} key
 * @param {string[][]} options Each has its value and its title.
 * @param {Partial<View>} resets What a new choice makes meaningless.
 */
export function choice(label, key, options, resets) {
  return part([key], (view) => {
    const row = make("div", { className: "choice", role: "group", ariaLabel: label }, muted(label));
    for (const [value, title] of options) {
      const option = button(`${key}-${value}`, setting(key, value, resets), title);
      option.ariaPressed = String(view[key] === value);
      row.append(option);
    }
    return [row];
  });
}

/**
 * @param {string} title
 * @param {Key} key
 * @param {Partial<View>} resets
 */
export function toggle(title, key, resets) {
  return part([key], (view) => {
    const element = button(key, setting(key, view[key] ? "" : "1", resets), title);
    element.ariaPressed = String(Boolean(view[key]));
    return [element];
  });
}

/**
 * @param {string} label
 * @param {Key} key
 * @param {Partial<View>} resets
 * @returns {Part}
 */
export function search(label, key, resets) {
  const element = make("input", { type: "search", ariaLabel: label, placeholder: label });
  element.oninput = () => go(setting(key, element.value, resets), key);
  const update = (/** @type {View} */ view) => {
    if (element.value !== view[key]) element.value = view[key];
  };
  return { element, update };
}

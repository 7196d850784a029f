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
  const element = make("button", { id }, ...children);
  element.onclick = () => {
    // Safari gives a button no focus when it is clicked.
    element.focus({ preventScroll: true });
    go(changes);
  };
  return element;
}

/**
 * @param {string} id It gets the focus back after Back.
 * @param {string} href
 * @param {Child[]} children
 */
export const link = (id, href, ...children) => make("a", { id, href }, ...children);

const FIGURE = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const SHARE = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });

/** @param {number} figure */
export const number = (figure) => FIGURE.format(figure);

/**
 * Such as `1 byte` or `2,048 bytes`.
 * @param {number} figure
 * @param {[one: string, several: string]} unit
 */
export function count(figure, [one, several]) {
  const text = number(figure);
  return `${text} ${text === "1" ? one : several}`;
}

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

/** @param {string} query */
export const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

/** @param {string} query Each of its words must be in a text, in any case. */
export function matcher(query) {
  const words = wordsOf(query);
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
  const element = make("div", {});
  let drawnFor = "";
  const update = (/** @type {View} */ view) => {
    const inputs = JSON.stringify([innerWidth, ...keys.map((key) => view[key])]);
    if (inputs === drawnFor) return;
    drawnFor = inputs;
    element.replaceChildren(make("div", {}, ...draw(view)));
  };
  return { element, update };
}

/**
 * A part that is made anew when one of `keys` changes.
 * @param {Key[]} keys
 * @param {(view: View) => Part} build
 * @returns {Part}
 */
export function rebuilt(keys, build) {
  const element = make("div", {});
  /** @type {{inputs: string, inner: Part} | undefined} */
  let built;
  const update = (/** @type {View} */ view) => {
    const inputs = JSON.stringify(keys.map((key) => view[key]));
    if (inputs !== built?.inputs) {
      built = { inputs, inner: build(view) };
      element.replaceChildren(built.inner.element);
    }
    built.inner.update(view);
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
 * @param {string} usual The value that holds until one is chosen.
 */
export function choice(label, key, options, resets, usual = "") {
  return part([key], (view) => {
    const row = make("div", { className: "choice", role: "group", ariaLabel: label }, muted(label));
    for (const [value, title] of options) {
      const option = button(`${key}-${value}`, setting(key, value, resets), title);
      option.ariaPressed = String((view[key] || usual) === value);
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
 * @param {string} id
 * @returns {Part}
 */
export function search(label, key, resets, id = key) {
  const element = make("input", { id, type: "search", ariaLabel: label, placeholder: label });
  element.oninput = () => go(setting(key, element.value, resets), key);
  const update = (/** @type {View} */ view) => {
    if (element.value !== view[key]) element.value = view[key];
  };
  return { element, update };
}

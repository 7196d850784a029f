// Makes elements. Strings become text nodes, and are never parsed as HTML.

import { go } from "page/address";
import { view, watch } from "page/view";

/** @import { Key, View } from "page/view" */
/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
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
 * @param {string} id The focus returns to the button with this id after its part is drawn again.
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

/** @param {string} query */
export const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

/** @param {string} query A text matches if it has each word of this, ignoring case. */
export function matcher(query) {
  const words = wordsOf(query);
  return (/** @type {string} */ text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/**
 * Makes an element that holds what `draw` returns. It is redrawn whenever a property of `view` that
 * `draw` read has changed.
 * @param {() => Child[]} draw
 */
export function part(draw) {
  const element = make("div", {});
  return watch(element, () => element.replaceChildren(make("div", {}, ...draw())));
}

/** @param {Child[]} children */
export const controls = (...children) => make("div", { className: "controls" }, ...children);

/**
 * A row of buttons, of which one is pressed.
 * @param {string} label
 * @param {Key} key
 * @param {string[][]} options Each has its value and its title.
 * @param {Partial<View>} resets The other choices to reset when a button is pressed.
 * @param {string} usual The value that holds until one is chosen.
 */
export function choice(label, key, options, resets, usual = "") {
  const buttons = options.map(([value, title]) => {
    const option = button(`${key}-${value}`, { ...resets, [key]: value }, title);
    return watch(option, () => (option.ariaPressed = String((view[key] || usual) === value)));
  });
  const properties = { className: "choice", role: "group", ariaLabel: label };
  return make("div", properties, muted(label), ...buttons);
}

/**
 * @param {string} title
 * @param {Key} key
 * @param {Partial<View>} resets
 */
export function toggle(title, key, resets) {
  return part(() => {
    const element = button(key, { ...resets, [key]: view[key] ? "" : "1" }, title);
    element.ariaPressed = String(Boolean(view[key]));
    return [element];
  });
}

/**
 * @param {string} label
 * @param {Key} key
 * @param {Partial<View>} resets
 * @param {string} id
 */
export function search(label, key, resets, id = key) {
  const element = make("input", { id, type: "search", ariaLabel: label, placeholder: label });
  element.oninput = () => go({ ...resets, [key]: element.value }, key);
  return watch(element, () => {
    if (element.value !== view[key]) element.value = view[key];
  });
}

// Keeps the reader's place while parts of the page are drawn again.

/**
 * @typedef {object} Spot
 * @property {string} id The id of the element that has the focus.
 * @property {string} heir A selector for the element that gets the focus if that one goes.
 * @property {number | null} top Where the element is in the window, if it is in view.
 * @property {number} scrolled
 */

/** @returns {Spot} */
export function currentSpot() {
  const element = document.activeElement;
  if (!(element instanceof HTMLElement) || !element.id) {
    return { id: "", heir: "", top: null, scrolled: scrollY };
  }
  const { top, bottom } = element.getBoundingClientRect();
  const isInView = bottom > 0 && top < innerHeight;
  const heir = element.dataset.heir ?? "";
  return { id: element.id, heir, top: isInView ? top : null, scrolled: scrollY };
}

/** Gives the focus back, and scrolls its element to where it was. @param {Spot} spot */
export function returnTo({ id, heir, top }) {
  const element = (id && document.getElementById(id)) || (heir && document.querySelector(heir));
  if (!(element instanceof HTMLElement)) return;
  element.focus({ preventScroll: true });
  if (top === null) return;
  const drift = element.getBoundingClientRect().top - top;
  if (Math.abs(drift) >= 1) scrollBy(0, drift);
}

/**
 * Shows what a link leads to, and its heading too if both fit.
 * @param {Element | null} element
 * @param {Element | null} heading
 */
export function reveal(element, heading) {
  if (!(element instanceof HTMLElement)) return;
  element.focus({ preventScroll: true });
  heading?.scrollIntoView();
  const { top, bottom } = element.getBoundingClientRect();
  // What opens under a row needs some room too.
  if (!heading || top < 0 || bottom > 0.7 * innerHeight) element.scrollIntoView();
}

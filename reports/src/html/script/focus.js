// Keeps the focus and the scroll position while parts of the page are drawn again.

/**
 * @typedef {object} Spot
 * @property {string} id The id of the element that has the focus.
 * @property {string} heir A selector for the element that gets the focus if `id` has gone.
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
 * Focuses a link's target and scrolls to it, with its heading in view too if both fit.
 * @param {Element | null} element
 * @param {Element | null} heading
 */
export function reveal(element, heading) {
  if (!(element instanceof HTMLElement)) return;
  element.focus({ preventScroll: true });
  heading?.scrollIntoView();
  const { top, bottom } = element.getBoundingClientRect();
  // The bottom 30% of the window is kept for the details that open under a row.
  if (!heading || top < 0 || bottom > 0.7 * innerHeight) element.scrollIntoView();
}

// Adds sorting, filtering and a theme switch. The page has all its figures without this.
"use strict";
const find = (selector) => document.querySelector(selector);
const body = find("#scenarios tbody");
const rows = [...body.rows];
const headers = [...document.querySelectorAll("#scenarios th")];

headers.forEach((header, column) => {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  header.append(button);
  button.addEventListener("click", () => sortBy(header, column));
});

function sortBy(header, column) {
  const numeric = header.classList.contains("n");
  const ascending = header.ariaSort ? header.ariaSort === "descending" : !numeric;
  headers.forEach((other) => (other.ariaSort = null));
  header.ariaSort = ascending ? "ascending" : "descending";
  // A scenario that failed has no figure, and counts as the largest.
  const figure = (text) => (text === "failed" ? Number.MAX_VALUE : Number(text.replaceAll(",", "")));
  const compare = numeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  const keyed = rows.map((row) => [(numeric ? figure : String)(row.cells[column].textContent), row]);
  keyed.sort(([a], [b]) => (ascending ? compare(a, b) : compare(b, a)));
  body.replaceChildren();
  keyed.forEach(([, row]) => body.append(row));
}

find("#filter").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  find("#tools output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
});

function unpack(details) {
  const packed = details.querySelector(":scope > noscript");
  if (packed) packed.outerHTML = packed.textContent;
}

function reveal(hash) {
  const details = document.getElementById(hash.slice(1));
  if (!details?.matches("details")) return;
  unpack(details);
  details.open = true;
  details.firstElementChild.focus({ preventScroll: true });
  details.scrollIntoView();
}

document.addEventListener("toggle", ({ target }) => unpack(target), true);
// A second click on one link changes no hash.
document.addEventListener("click", ({ target }) => reveal(target.closest("a")?.hash ?? ""));
window.addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

find("#theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
find("#theme").hidden = find("#tools").hidden = false;

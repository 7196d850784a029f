// Filters the history page by the words in the search box. A scenario stays visible if each word is
// in its line, in one of its causes, or in its commit's heading.

/** @param {string} query */
function filter(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hasAll = (/** @type {string} */ text) =>
    words.every((word) => text.toLowerCase().includes(word));
  for (const card of document.querySelectorAll("section")) {
    const heading = card.querySelector("h2")?.textContent ?? "";
    const causes = [...card.querySelectorAll("p")].filter((one) => one.matches(".cause"));
    const lines = [...card.querySelectorAll("li")];
    for (const line of lines) {
      const numbers = line.dataset.causes?.match(/\d+/g) ?? [];
      const own = numbers.map((number) => causes[Number(number)].textContent);
      line.hidden = !hasAll([heading, line.textContent, ...own].join(" "));
    }
    for (const cause of causes.filter((one) => one.matches(".lesser"))) {
      cause.hidden = !words.some((word) => cause.textContent.toLowerCase().includes(word));
    }
    card.hidden = lines.every((line) => line.hidden) && !hasAll(heading);
    const fold = card.querySelector("details");
    if (!fold) continue;
    fold.open = words.length > 0;
    // The `<summary>` ("12 more") also counts lines that do not match, so it is hidden while a
    // filter is set.
    fold.firstElementChild?.toggleAttribute("hidden", fold.open);
  }
}

const input = document.getElementById("filter");
if (input instanceof HTMLInputElement) {
  input.hidden = false;
  input.oninput = () => filter(input.value);
}

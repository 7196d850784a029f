// Filters the history's page. Each word must be in a scenario's line, in one of its causes, or in
// its commit's heading.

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
    // The summary counts all folded lines, whether or not they match, so a filter hides it.
    fold.firstElementChild?.toggleAttribute("hidden", fold.open);
  }
}

const input = document.getElementById("filter");
if (input instanceof HTMLInputElement) {
  input.hidden = false;
  input.oninput = () => filter(input.value);
}

// Filters the history's page. Each word must be in a scenario's line, or in its commit's heading.

/** @param {string} query */
function filter(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  for (const card of document.querySelectorAll("section")) {
    const heading = card.querySelector("h2")?.textContent;
    const lines = [...card.querySelectorAll("li")];
    for (const line of lines) {
      const text = `${heading} ${line.textContent}`.toLowerCase();
      line.hidden = !words.every((word) => text.includes(word));
    }
    card.hidden = lines.every((line) => line.hidden);
    const fold = card.querySelector("details");
    if (!fold) continue;
    fold.open = words.length > 0;
    // Its count is of all that are folded, whether or not they match.
    fold.firstElementChild?.toggleAttribute("hidden", fold.open);
  }
}

const input = document.getElementById("filter");
if (input instanceof HTMLInputElement) {
  input.hidden = false;
  input.oninput = () => filter(input.value);
}

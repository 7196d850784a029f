// Shows an excerpt of the source code around a line.

import { report } from "page/data";
import { make } from "page/dom";

/**
 * The source around a line, or null if the run did not save it.
 * @param {import("page/data").Place} place
 */
export function source({ file, line }) {
  const lines = file !== null && Object.hasOwn(report.sources, file) ? report.sources[file] : null;
  if (line === null || lines?.[line] === undefined) return null;
  const known = [-2, -1, 0, 1, 2].map((step) => line + step).filter((at) => at in lines);
  // The common indentation is removed, since it could leave a phone no room for the code.
  const indents = known.map((at) => lines[at].search(/\S/)).filter((indent) => indent >= 0);
  const element = make("pre", { className: "source" });
  for (const at of known) {
    const text = lines[at].slice(Math.min(...indents));
    element.append(make(at === line ? "mark" : "span", {}, make("i", {}, String(at)), text), "\n");
  }
  return element;
}

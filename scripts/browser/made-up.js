// Results that are made up, so that a test can say exactly what is in them.
import { boxscore, write } from "./setup.js";

/** A frame of the project's own. */
export const own = (name, file, line, more) => ({ function: name, file, line, own: true, ...more });

export const main = own("app::main", "src/main.rs", 1);
/** What makes a scenario a process, or a test. */
export const PROGRAM = { is_program: true, ended: { code: 0 } };
export const TEST = { suite: "app/suite", is_test: true };

/** `stack` is innermost first, and its first own frame is the site's line. */
export function site(kind, type, allocs, stack, more) {
  const { function: path, file, line } = stack.find((frame) => frame.own);
  const origin = { kind, type, type_path: type, file, line, function: path.split("::").at(-1) };
  return { ...origin, allocs, bytes: 8 * allocs, size_range: [8, 8], stack, ...more };
}

export function scenario(name, sites, more) {
  const sum = (figure) => sites.reduce((total, one) => total + (one[figure] ?? 0), 0);
  const frames = [...new Set(sites.flatMap(({ stack }) => stack))];
  const numbered = (one) => ({ ...one, stack: one.stack.map((frame) => frames.indexOf(frame)) });
  const figures = { allocs: sum("allocs"), bytes: sum("bytes"), peak_bytes: sum("peak_bytes") };
  const perCall = {
    ...figures,
    reallocs: 0,
    frees: figures.allocs,
    leaked_bytes: sum("leaked_bytes"),
  };
  return { name, calls: 1, per_call: perCall, sites: sites.map(numbered), frames, ...more };
}

/** Writes `name.json`, and renders it as `name/index.html`. */
export function report(name, results) {
  write(`${name}.json`, JSON.stringify({ format: 1, ...results }));
  boxscore(0, "report", `${name}.json`, "--out", name);
}

// Times a report: how long it takes to open, and to answer each kind of click.
//
//   node scripts/browser/time.js INDEX_HTML
import { resolve } from "node:path";
import { addressOf, browser, finish } from "./browser.js";

const IN_A_VIEW = [
  "#by-bytes",
  "#by-peak",
  "#by-allocs",
  "#row-0",
  ".caller button",
  "#group-type",
  "#row-0",
  "#group-function",
  "#group-crate",
  "#row-0",
  "#group-line",
  "#boxes",
  "#boxes",
  "#code-all",
  ".flame button:last-child",
  "#inverted",
  ".flame button:last-child",
  "#std",
  "#std",
  "#diff",
  "#diff",
];
// First in the sum, and then in the scenario that allocates most.
const CLICKS = [
  ...IN_A_VIEW,
  "#list-Last",
  "#scenarios-column-1",
  "#scenario-0",
  ...IN_A_VIEW,
  "#to-sum",
];

const page = await browser.newPage();
await page.setViewport({ width: 1200, height: 900 });
await page.evaluateOnNewDocument(() => {
  // The task after a frame's callback runs once that frame is drawn.
  window.drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
});
await page.goto(addressOf(resolve(process.argv[2])));
await page.waitForSelector("#app table");
const opened = await page.evaluate(() => window.drawn().then(() => performance.now()));
console.log(`${opened.toFixed(0).padStart(6)} ms  opening`);

for (const selector of CLICKS) {
  // A reader looks before clicking.
  await new Promise((done) => setTimeout(done, 1000));
  const time = await page.evaluate(async (wanted) => {
    const element = document.querySelector(wanted);
    const start = performance.now();
    const isLink = element instanceof HTMLAnchorElement;
    element?.click();
    // A link's scenario is unpacked first, and then takes the focus.
    if (isLink) {
      await new Promise((done) => addEventListener("focusin", done, { once: true }));
    }
    await window.drawn();
    return element && performance.now() - start;
  }, selector);
  if (time) console.log(`${time.toFixed(0).padStart(6)} ms  ${selector}`);
}
await finish();

//! Exports call stacks for DHAT's viewer and for flame graph tools. Figures are totals over all
//! calls of a scenario, and not means per call.

use std::collections::BTreeMap;

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::text::one_line;
use boxscore_format::{Frame, Site};
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::json;

pub(super) fn total(scenario: &ScenarioResult, mean: f64) -> u64 {
    (mean * scenario.calls.max(1) as f64).round() as u64
}

fn leaf(site: &Site<f64>) -> String {
    format!("{} at {}", site.origin.label(), site.origin.place())
}

fn describe(frame: &Frame) -> String {
    let file = frame.file.as_deref().unwrap_or("?");
    format!("{} ({file}:{})", frame.function, frame.line.unwrap_or(0))
}

/// The top level of DHAT's JSON file. The large lists `pps` and `ftbl` are kept out of `heading`,
/// since `json!` would copy them.
#[derive(Serialize)]
struct File {
    #[serde(flatten)]
    heading: serde_json::Value,
    pps: Vec<Point>,
    ftbl: Vec<String>,
}

/// What DHAT calls a program point: one stack with its figures. The field names are DHAT's.
#[derive(Default, Serialize)]
struct Point {
    /// The total bytes allocated. In each pair of fields, the one that ends in `k` counts blocks.
    tb: u64,
    tbk: u64,
    /// The lifetimes of all blocks, added up.
    tl: u64,
    /// The most that was live at once.
    mb: u64,
    mbk: u64,
    /// What was live at the global peak.
    gb: u64,
    gbk: u64,
    /// What was live at the end.
    eb: u64,
    ebk: u64,
    /// The stack, as indexes into the frame table `ftbl`.
    fs: Vec<usize>,
}

impl Point {
    fn add(&mut self, scenario: &ScenarioResult, site: &Site<f64>) {
        let lifetimes = site.lifetimes.unwrap_or_default();
        let additions = [
            (&mut self.tb, total(scenario, site.bytes)),
            (&mut self.tbk, total(scenario, site.allocs)),
            (&mut self.tl, lifetimes.total),
            (&mut self.mb, lifetimes.most_bytes),
            (&mut self.mbk, lifetimes.most_blocks),
            (&mut self.gb, site.peak_bytes),
            (&mut self.gbk, site.peak_blocks),
            (&mut self.eb, total(scenario, site.leaked_bytes)),
            (&mut self.ebk, total(scenario, site.leaked_blocks)),
        ];
        for (sum, figure) in additions {
            *sum = sum.saturating_add(figure);
        }
    }
}

/// DHAT's JSON, version 2. Each scenario is the outermost frame of its stacks.
/// Time is counted in allocations.
pub fn dhat(results: &Results) -> String {
    let mut texts = IndexSet::from(["[root]".to_owned()]);
    let mut index = |text| texts.insert_full(text).0;
    // DHAT's viewer fails if two records have the same stack, so such records are added up.
    let mut points = BTreeMap::<Vec<usize>, Point>::new();
    let mut has_lifetimes = false;
    for scenario in results.finished() {
        let frames = Vec::from_iter(scenario.frames.iter().map(describe).map(&mut index));
        let outermost = index(format!("scenario {}", scenario.name));
        for site in scenario.own_sites() {
            has_lifetimes |= site.lifetimes.is_some();
            let mut tip = leaf(site);
            if let Some(made_at) = &site.made_at {
                tip += &format!(", growing the buffer from {made_at}");
            }
            // DHAT's format has lifetimes for all records or for none. A record without them is
            // written with zeros, so its label says that they are unknown.
            if site.lifetimes.is_none() {
                tip += " (lifetimes unknown)";
            }
            let mut stack = vec![index(tip)];
            stack.extend(site.stack.iter().filter_map(|&at| frames.get(at as usize)));
            stack.push(outermost);
            points.entry(stack).or_default().add(scenario, site);
        }
    }
    let pps = Vec::from_iter(points.into_iter().map(|(fs, point)| Point { fs, ..point }));
    let end = pps.iter().map(|it| it.tbk).fold(0, u64::saturating_add);
    // The moment of the peak, `tg`, is not recorded. The viewer needs a number there.
    let heading = json!({
        "dhatFileVersion": 2, "mode": "rust-heap", "verb": "Allocated",
        "bklt": has_lifetimes, "bkacc": false,
        "tu": "allocations", "Mtu": "Mallocs", "tuth": 1, "tg": 0, "te": end,
        "cmd": "cargo boxscore", "pid": 0,
    });
    let ftbl = Vec::from_iter(texts);
    serde_json::to_string(&File { heading, pps, ftbl }).expect("it holds only text and numbers")
}

/// The "folded stacks" format of flame graph tools. Each line has a stack, outermost frame first,
/// and then its number of allocations.
pub fn folded(results: &Results) -> String {
    let mut text = String::new();
    for scenario in results.finished() {
        fold(scenario, &mut text);
    }
    text
}

fn fold(scenario: &ScenarioResult, text: &mut String) {
    /// The cap on a stack's count, so that no tool overflows when it adds counts up.
    const MOST: u64 = 1 << 44;

    let mut root = folded_name(&scenario.name);
    if root.trim_start().starts_with('#') {
        // A line that starts with `#` is a comment in this format.
        root.insert(0, '\\');
    }
    let mut texts = IndexSet::new();
    let mut index = |text: &str| texts.insert_full(folded_name(text)).0;
    let names = Vec::from_iter(scenario.frames.iter().map(|frame| index(&frame.function)));
    let mut stacks = BTreeMap::<Vec<usize>, u64>::new();
    for site in scenario.own_sites() {
        let inwards = site.stack.iter().rev();
        let mut stack = Vec::from_iter(inwards.filter_map(|&at| names.get(at as usize).copied()));
        stack.push(index(&leaf(site)));
        let count = stacks.entry(stack).or_default();
        *count = count.saturating_add(total(scenario, site.allocs)).min(MOST);
    }
    for (stack, count) in stacks {
        text.push_str(&root);
        for name in stack {
            text.push(';');
            text.push_str(&texts[name]);
        }
        text.push_str(&format!(" {count}\n"));
    }
}

/// A frame's name for the folded format, which has no escapes. A semicolon would split the frame,
/// so it becomes a full-width semicolon.
fn folded_name(text: &str) -> String {
    let start: String = text.chars().take(300).collect();
    one_line(&start).replace(';', "；")
}

//! Whole stacks, for DHAT's viewer and for flame graph tools. Figures are totals over all calls.

use std::collections::{BTreeMap, HashMap};

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::text::one_line;
use boxscore_format::{Frame, Site};
use serde_json::json;

pub(super) fn total(scenario: &ScenarioResult, mean: f64) -> u64 {
    (mean * scenario.calls.max(1) as f64).round() as u64
}

fn leaf(site: &Site<f64>) -> String {
    format!("{} at {}", site.origin.label(), site.origin.place())
}

/// DHAT's table of frames.
#[derive(Default)]
struct FrameTable {
    texts: Vec<String>,
    indexes: HashMap<String, usize>,
}

impl FrameTable {
    fn index(&mut self, text: String) -> usize {
        *self.indexes.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        })
    }
}

fn describe(frame: &Frame) -> String {
    format!(
        "{} ({}:{})",
        frame.function,
        frame.file.as_deref().unwrap_or("?"),
        frame.line.unwrap_or(0)
    )
}

/// DHAT's JSON, version 2. Each scenario is the outermost frame of its stacks.
pub fn dhat(results: &Results) -> String {
    let mut table = FrameTable::default();
    table.index("[root]".into());
    // The viewer throws on two records with one stack.
    let mut records = BTreeMap::<Vec<usize>, (u64, u64)>::new();
    for scenario in results.finished() {
        let frames: Vec<_> = scenario
            .frames
            .iter()
            .map(|frame| table.index(describe(frame)))
            .collect();
        let outermost = table.index(format!("scenario {}", scenario.name));
        for site in scenario.own_sites() {
            let mut stack = vec![table.index(leaf(site))];
            stack.extend(site.stack.iter().filter_map(|&at| frames.get(at as usize)));
            stack.push(outermost);
            let (bytes, blocks) = records.entry(stack).or_default();
            *bytes = bytes.saturating_add(total(scenario, site.bytes));
            *blocks = blocks.saturating_add(total(scenario, site.allocs));
        }
    }
    let records: Vec<_> = records
        .into_iter()
        .map(|(stack, (bytes, blocks))| json!({"tb": bytes, "tbk": blocks, "fs": stack}))
        .collect();
    // `bklt` is off because the time that each block lives is not recorded.
    json!({
        "dhatFileVersion": 2, "mode": "rust-heap", "verb": "Allocated", "bklt": false, "bkacc": false,
        "tu": "calls", "Mtu": "Mcalls", "cmd": "cargo boxscore", "pid": 0,
        "te": results.finished().fold(0u64, |calls, scenario| calls.saturating_add(scenario.calls)),
        "pps": records, "ftbl": table.texts,
    })
    .to_string()
}

/// One line for each stack, outermost first, with its allocations.
pub fn folded(results: &Results) -> String {
    results
        .finished()
        .flat_map(|scenario| folded_lines(scenario, |_| true))
        .map(|line| line + "\n")
        .collect()
}

pub(crate) fn folded_lines(scenario: &ScenarioResult, keep: fn(&Frame) -> bool) -> Vec<String> {
    /// Small enough that no tool's sum of them overflows.
    const MOST: u64 = 1 << 44;

    let mut root = folded_name(&scenario.name);
    if root.trim_start().starts_with('#') {
        // It would start a comment.
        root.insert(0, '\\');
    }
    let mut names = Vec::new();
    for frame in &scenario.frames {
        names.push(keep(frame).then(|| folded_name(&frame.function)));
    }
    let mut stacks = BTreeMap::<String, u64>::new();
    for site in scenario.own_sites() {
        let leaf = folded_name(&leaf(site));
        let inwards = site.stack.iter().rev();
        let mut stack = vec![root.as_str()];
        stack.extend(inwards.filter_map(|&at| names.get(at as usize)?.as_deref()));
        stack.push(&leaf);
        let count = stacks.entry(stack.join(";")).or_default();
        *count = count.saturating_add(total(scenario, site.allocs)).min(MOST);
    }
    stacks
        .into_iter()
        .map(|(stack, count)| format!("{stack} {count}"))
        .collect()
}

/// The format has no escapes. A semicolon would split a frame, so it becomes its look-alike.
fn folded_name(text: &str) -> String {
    let start: String = text.chars().take(300).collect();
    one_line(&start).replace(';', "；")
}

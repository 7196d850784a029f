//! Whole stacks, for DHAT's viewer and for flame graph tools. Figures are totals over all calls.

use std::collections::{BTreeMap, HashMap};

use boxscore::results::text::one_line;
use boxscore::results::{Results, ScenarioResult};
use boxscore::{Frame, Site};
use serde_json::json;

use super::finished;

fn total(scenario: &ScenarioResult, mean: f64) -> u64 {
    (mean * scenario.calls.max(1) as f64).round() as u64
}

fn leaf(site: &Site<f64>) -> String {
    format!("{} at {}", site.origin.label(), site.origin.place())
}

/// DHAT's JSON, version 2. Each scenario is the outermost frame of its stacks.
pub fn dhat(results: &Results) -> String {
    let (mut table, mut indexes) = (vec!["[root]".to_owned()], HashMap::new());
    let mut index = |text: String| {
        *indexes.entry(text).or_insert_with_key(|text| {
            table.push(text.clone());
            table.len() - 1
        })
    };
    // The viewer throws on two records with one stack.
    let mut records = BTreeMap::<Vec<usize>, (u64, u64)>::new();
    for scenario in finished(results) {
        let describe = |Frame { function, file, line }: &Frame| {
            format!("{function} ({}:{})", file.as_deref().unwrap_or("?"), line.unwrap_or(0))
        };
        let frames: Vec<_> = scenario.frames.iter().map(|frame| index(describe(frame))).collect();
        let outermost = index(format!("scenario {}", scenario.name));
        for site in &scenario.sites {
            let stack = site.stack.iter().filter_map(|&at| frames.get(at as usize).copied());
            let (bytes, blocks) =
                records.entry([index(leaf(site))].into_iter().chain(stack).chain([outermost]).collect()).or_default();
            *bytes = bytes.saturating_add(total(scenario, site.bytes));
            *blocks = blocks.saturating_add(total(scenario, site.allocs));
        }
    }
    let records: Vec<_> =
        records.into_iter().map(|(stack, (bytes, blocks))| json!({"tb": bytes, "tbk": blocks, "fs": stack})).collect();
    // `bklt` is off because the time that each block lives is not recorded.
    json!({
        "dhatFileVersion": 2, "mode": "rust-heap", "verb": "Allocated", "bklt": false, "bkacc": false,
        "tu": "calls", "Mtu": "Mcalls", "cmd": "cargo boxscore", "pid": 0,
        "te": finished(results).fold(0u64, |calls, scenario| calls.saturating_add(scenario.calls)),
        "pps": records, "ftbl": table,
    })
    .to_string()
}

/// One line for each stack, outermost first, with its allocations.
pub fn folded(results: &Results) -> String {
    finished(results).flat_map(|scenario| folded_lines(scenario, |_| true)).map(|line| line + "\n").collect()
}

pub(crate) fn folded_lines(scenario: &ScenarioResult, keep: fn(&Frame) -> bool) -> Vec<String> {
    // The format has no escapes. A semicolon would split a frame, so it becomes its look-alike.
    let frame = |text: &str| one_line(&text.chars().take(300).collect::<String>()).replace(';', "；");
    let root = frame(&scenario.name);
    let root = if root.trim_start().starts_with('#') { format!("\\{root}") } else { root };
    let names: Vec<_> = scenario.frames.iter().map(|at| keep(at).then(|| frame(&at.function))).collect();
    let mut stacks = BTreeMap::<String, u64>::new();
    for site in &scenario.sites {
        let mut stack: Vec<&str> =
            site.stack.iter().rev().filter_map(|&at| names.get(at as usize)?.as_deref()).collect();
        let leaf = frame(&leaf(site));
        stack.insert(0, &root);
        stack.push(&leaf);
        let count = stacks.entry(stack.join(";")).or_default();
        // Small enough that no tool's sum of them overflows.
        *count = (*count + total(scenario, site.allocs).min(1 << 44)).min(1 << 44);
    }
    stacks.into_iter().map(|(stack, count)| format!("{stack} {count}")).collect()
}

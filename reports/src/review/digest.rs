//! Summarises the tests and benchmarks that changed, in a few lines for each status.

use std::collections::HashMap;

use boxscore_format::results::ScenarioResult;
use boxscore_format::text::number;

use super::block::{Block, Line};
use crate::gate::{Change, Comparison, Status};

/// A block names this many of its scenarios, and counts the rest.
const MOST_NAMED: usize = 5;

/// A block for each status, which lists the scenarios that changed most. `Failed` and `OverBudget`
/// get no block here. If any scenario rose, statuses that pass the gate are left out too, except
/// for rises and `NotJudged`.
pub(super) fn of(comparison: &Comparison, later: &HashMap<&String, &ScenarioResult>) -> Vec<Block> {
    let has_rise = comparison.changes.iter().any(Change::has_risen);
    let mut blocks = Vec::new();
    for group in comparison.changes.chunk_by(|a, b| a.status == b.status) {
        let Change { status, fails, .. } = group[0];
        let is_named = group[0].has_risen()
            || status == Status::NotJudged
            || (status > Status::NotJudged && (fails || !has_rise));
        if !is_named {
            continue;
        }
        let after = |change: &Change| later.get(&change.name).copied();
        let allocs = |side: Option<&ScenarioResult>| side.map_or(0.0, |one| one.per_call.allocs);
        let size = |change: &Change| (allocs(after(change)) - allocs(change.before.as_ref())).abs();
        let mut changes = Vec::from_iter(group);
        changes.sort_by_key(|change| std::cmp::Reverse(size(change) as u64));
        let line = |change: &Change| Line::about(&change.name, change.headline_with(after(change)));
        let mut block = Block {
            heading: Line::plain(format!("{} {}:", number(group.len() as f64), status.name())),
            lines: changes.into_iter().map(line).collect(),
            // For a rise, the block that names its cause is marked as bad, so this one is not.
            is_bad: fails && !group[0].has_risen(),
            ..Block::default()
        };
        if status != Status::NotJudged {
            block.lines = block.first_lines(MOST_NAMED + 1);
        }
        blocks.push(block);
    }
    blocks
}

//! Phrases that every output shares.

use std::collections::BTreeSet;

use super::figures::{count, range, share, sizes};
use crate::results::{Metric, ScenarioResult};
use crate::site::group::Totals;

/// What a whole program's allocations cost in time, if that was measured.
pub fn time_spent(program: &ScenarioResult) -> Option<String> {
    Some(format!(
        "{} of its CPU time went to allocating, resizing and freeing (± {:.1} points, of {:.2} s)",
        share(program.time_share?),
        program.time_margin? * 100.0,
        program.cpu_seconds?
    ))
}

/// Escapes whatever could steer a terminal, start a new line, or be a command
/// to GitHub Actions.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    if text.trim_start().starts_with("::") {
        line.push('\\');
    }
    for character in text.replace("##[", "##\\[").chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// Short remarks to print under a scenario's figures, such as that it is unstable, leaks or is over
/// budget.
pub fn remarks(scenario: &ScenarioResult) -> Vec<String> {
    if scenario.program().is_some() {
        return set_apart(scenario);
    }
    let mut remarks = Vec::new();
    let varies = |&metric: &Metric| scenario.unstable.is_some() && scenario.range(metric).varies();
    if let Some(metric) = Metric::STEADY.into_iter().find(varies) {
        let range = range(scenario.range(metric));
        remarks.push(format!("unstable: {range} {}", metric.unit()));
    }
    let first_allocs = scenario.figure(Metric::FirstAllocs);
    let later = scenario.extremes().of(Metric::Allocs);
    if !(later.low..=later.high).contains(&first_allocs) {
        remarks.push(format!("first call: {}", count(first_allocs, "allocation")));
    }
    if scenario.per_call.leaked_bytes > 0.0 {
        let bytes = count(scenario.per_call.leaked_bytes, "byte");
        remarks.push(format!("leaks {bytes} per call"));
    }
    if let Some(growth) = scenario.repeats().and_then(|repeats| repeats.growth) {
        remarks.push(format!("growth of allocations: {}", growth.name()));
    }
    if let Some(growth) = scenario.repeats().and_then(|repeats| repeats.bytes_growth) {
        remarks.push(format!("growth of bytes: {}", growth.name()));
    }
    for limit in scenario.over_budget() {
        remarks.push(format!("OVER BUDGET: {limit}"));
    }
    remarks
}

/// Remarks on what a whole program's figures leave out.
fn set_apart(program: &ScenarioResult) -> Vec<String> {
    let mut remarks = Vec::new();
    let kept: u64 = program.own_sites().map(|site| site.kept_by_std).sum();
    if kept > 0 {
        remarks.push(format!(
            "Not counted as live: {} that std keeps to the end",
            count(kept as f64, "byte")
        ));
    }
    let foreign = Totals::of(program.sites.iter().filter(|site| site.foreign));
    if foreign.allocs > 0.0 {
        remarks.push(format!(
            "Not counted: {} that C code, or the start-up of std, made for itself",
            sizes(foreign)
        ));
    }
    remarks
}

/// The heading for [`saved_advice`].
pub const SAVED_ADVICE: &str = "Advice that an earlier release saved. Some of it breaks code, so check it before you follow it";

/// Each piece of advice in old results, once, with its line. Fresh results have none.
pub fn saved_advice<'a>(scenarios: impl IntoIterator<Item = &'a ScenarioResult>) -> Vec<String> {
    let mut lines = BTreeSet::new();
    for site in scenarios.into_iter().flat_map(ScenarioResult::own_sites) {
        if let Some(advice) = &site.advice {
            let place = advice.at.as_ref().map(ToString::to_string);
            let place = place.unwrap_or_else(|| site.origin.place());
            lines.insert(format!("{place}: {}", advice.text));
        }
    }
    Vec::from_iter(lines)
}

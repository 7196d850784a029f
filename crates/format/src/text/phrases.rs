//! Phrases that every output shares.

use std::collections::BTreeSet;

use crate::figure::number;
use crate::results::{Metric, Range, ScenarioResult};
use crate::site::group::Totals;

/// One number, or `low..high`.
pub fn range(range: Range) -> String {
    if range.varies() {
        format!("{}..{}", number(range.low), number(range.high))
    } else {
        number(range.low)
    }
}

/// Such as `1 byte` or `2,048 bytes`.
pub fn count(value: f64, noun: &str) -> String {
    let ending = if value.abs() == 1.0 { "" } else { "s" };
    format!("{} {noun}{ending}", number(value))
}

/// Such as `512 B`, `5.12 kB` or `141 MB`.
pub fn size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let Some((scale, unit)) = units.into_iter().find(|&(scale, _)| bytes as f64 >= scale) else {
        return format!("{bytes} B");
    };
    let value = bytes as f64 / scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

/// Such as `42%` or `0.3%`. Only all of it is `100%`.
pub fn percent(part: u64, whole: u64) -> String {
    let tenths = u128::from(part) * 1000 / u128::from(whole.max(1));
    match tenths {
        0 if part > 0 => "under 0.1%".into(),
        1..10 | 991..1000 => format!("{}.{}%", tenths / 10, tenths % 10),
        _ => format!("{}%", (tenths + 5) / 10),
    }
}

/// A sampled share from 0 to 1, such as `42%` or `0.3%`.
pub fn share(share: f64) -> String {
    let decimals = usize::from(share < 0.0995);
    format!("{:.decimals$}%", share * 100.0)
}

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

/// What a reader should know about a scenario beside its means.
pub fn remarks(scenario: &ScenarioResult) -> Vec<String> {
    if scenario.program().is_some() {
        return set_apart(scenario);
    }
    let mut remarks = Vec::new();
    let varying = Metric::STEADY
        .into_iter()
        .find(|&metric| scenario.range(metric).varies());
    if let Some(metric) = varying.filter(|_| scenario.unstable.is_some()) {
        remarks.push(format!(
            "unstable: {} {}",
            range(scenario.range(metric)),
            metric.unit()
        ));
    }
    let first_allocs = scenario.figure(Metric::FirstAllocs);
    let later = scenario.extremes().of(Metric::Allocs);
    if !(later.low..=later.high).contains(&first_allocs) {
        remarks.push(format!("first call: {}", count(first_allocs, "allocation")));
    }
    if scenario.per_call.leaked_bytes > 0.0 {
        remarks.push(format!(
            "leaks {} per call",
            count(scenario.per_call.leaked_bytes, "byte")
        ));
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

/// What a whole program's figures leave out.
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
        let (allocs, bytes) = (
            count(foreign.allocs, "allocation"),
            count(foreign.bytes, "byte"),
        );
        remarks.push(format!(
            "Not counted: {allocs} of {bytes} that C code, or the start-up of std, made for itself"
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
            let place = advice
                .at
                .as_ref()
                .map_or_else(|| site.origin.place(), ToString::to_string);
            lines.insert(format!("{place}: {}", advice.text));
        }
    }
    Vec::from_iter(lines)
}

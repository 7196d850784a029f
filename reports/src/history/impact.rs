//! Groups the changes of all scenarios by the commit that made them.

use std::collections::BTreeMap;

use boxscore_format::group::Totals;
use boxscore_format::text::count;

use super::steps::{Commit, History, Step};
use crate::gate::{Status, signed_count, with_section};

/// The changes that one commit made to the scenarios' figures.
pub(super) struct Impact<'a> {
    pub(super) commit: &'a Commit,
    /// The commit's position in the history, counted from 1.
    pub(super) number: usize,
    /// The commit's changes, each with its scenario's name. The largest is first, and scenarios
    /// that are new or gone are last.
    pub(super) steps: Vec<(String, &'a Step)>,
}

impl<'a> Impact<'a> {
    /// The impact of each commit, largest first. Of two equal ones, the later commit comes first.
    pub(super) fn all(history: &'a History) -> Vec<Impact<'a>> {
        let mut by_commit = BTreeMap::<usize, Vec<_>>::new();
        if !history.is_filtered {
            by_commit.extend((0..history.commits.len()).map(|commit| (commit, Vec::new())));
        }
        for (name, sections) in &history.scenarios {
            for (section, steps) in sections {
                let title = match sections.len() {
                    1 => name.clone(),
                    _ => with_section(name, section),
                };
                for step in steps {
                    let steps = by_commit.entry(step.commit).or_default();
                    steps.push((title.clone(), step));
                }
            }
        }
        let mut all = Vec::new();
        for (index, mut steps) in by_commit.into_iter().rev() {
            steps.sort_by_key(|(_, step)| (!step.has_moved(), largest_first(step.change)));
            all.push(Impact {
                commit: &history.commits[index],
                number: index + 1,
                steps,
            });
        }
        // Absolute changes are added, so a fall in one scenario does not cancel another's rise.
        let both_ways = |sum: Totals, step: &Step| sum.zip(step.change, |a, b| a + b.abs());
        all.sort_by_cached_key(|one| {
            let change = one.moved().fold(Totals::default(), both_ways);
            (one.steps.is_empty(), largest_first(change))
        });
        all
    }

    pub(super) fn moved(&self) -> impl Iterator<Item = &'a Step> {
        let steps = self.steps.iter().map(|&(_, step)| step);
        steps.filter(|step| step.has_moved())
    }

    pub(super) fn has_rise(&self) -> bool {
        self.moved().any(|step| step.has_risen)
    }

    /// Such as `+4 allocations, +32 bytes in 2 scenarios; 1 scenario new`.
    pub(super) fn summary(&self) -> String {
        if self.steps.is_empty() {
            return "No figure changed".into();
        }
        let mut phrases = Vec::new();
        let moved = self.moved().count();
        if moved > 0 {
            let net = self.moved().map(|step| step.change).sum();
            phrases.push(in_scenarios(net, moved));
        }
        for status in [Status::New, Status::Gone] {
            let steps = self.steps.iter().filter(|(_, step)| step.status == status);
            if let scenarios @ 1.. = steps.count() {
                let scenarios = count(scenarios as f64, "scenario");
                phrases.push(format!("{scenarios} {}", status.name()));
            }
        }
        phrases.join("; ")
    }

    /// The causes of the commit's changes, largest first. Each comes with a line of text that names
    /// the cause and gives its total over all scenarios.
    pub(super) fn causes(&self) -> Vec<(&'a str, String)> {
        let mut sums = BTreeMap::<&str, (Totals, usize)>::new();
        for (cause, change) in self.moved().flat_map(|step| &step.causes) {
            let (sum, scenarios) = sums.entry(cause).or_default();
            *sum = *sum + *change;
            *scenarios += 1;
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|&(_, (sum, _))| largest_first(sum));
        let describe = |(cause, (sum, scenarios))| {
            (cause, format!("{cause}: {}", in_scenarios(sum, scenarios)))
        };
        sums.into_iter().map(describe).collect()
    }
}

/// A sort key for the size of a rise or a fall: by allocations, then bytes, then the peak.
fn largest_first(change: Totals) -> impl Ord {
    let figures = [change.allocs, change.bytes, change.peak_bytes];
    // Floats that are not negative sort in the same order as their bits.
    std::cmp::Reverse(figures.map(|figure| figure.abs().to_bits()))
}

fn in_scenarios(change: Totals, scenarios: usize) -> String {
    let change = change.tidy();
    let mut phrases = Vec::new();
    if change.allocs != 0.0 || change.bytes != 0.0 {
        phrases.push(signed_count(change.allocs, "allocation"));
        phrases.push(signed_count(change.bytes, "byte"));
    }
    for (bytes, moment) in [
        (change.peak_bytes, "at the peak"),
        (change.leaked_bytes, "still live"),
    ] {
        if bytes != 0.0 {
            phrases.push(format!("{} {moment}", signed_count(bytes, "byte")));
        }
    }
    if phrases.is_empty() {
        // Either rises and falls cancel out, or the only change is in a first call's figures or in
        // how a figure grows with the input's size.
        phrases.push("the same totals, with changes".into());
    }
    let scenarios = count(scenarios as f64, "scenario");
    format!("{} in {scenarios}", phrases.join(", "))
}

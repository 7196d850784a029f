//! Chooses, among the frames of the stacks that rose, the line that the change wrote.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use boxscore_format::group::Totals;
use boxscore_format::results::ScenarioResult;
use boxscore_format::{Frame, Place, Site};

use super::deltas::{Delta, leading_figure};
use super::diff::{Diff, EditKind};

/// A changed line that leads to some allocations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChangedLine {
    pub(super) place: Place,
    pub(super) function: String,
    pub(super) text: String,
    pub(super) is_removed: bool,
}

/// A part of a [`Delta`], with the lines that may have caused it.
pub(super) struct Share<'a> {
    pub(super) change: Totals,
    /// The likeliest is first. There are none if the change wrote no line that leads here.
    pub(super) lines: Vec<ChangedLine>,
    pub(super) sites: Vec<&'a Site<f64>>,
}

/// How closely a changed line is tied to a frame. The closest is least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Tie {
    /// It is not the frame's own line, but another in its function.
    is_beside: bool,
    /// Which of the diffs has it.
    age: usize,
    /// How many changed lines lie further in.
    depth: usize,
}

/// A changed line, with the sites whose stacks pass it.
struct Candidate {
    line: ChangedLine,
    tie: Tie,
    /// Indexes into the suspects.
    sites: BTreeSet<usize>,
}

pub(super) struct Blame<'a> {
    scenario: &'a ScenarioResult,
    diffs: &'a [Diff],
    by_frame: HashMap<u32, Option<(ChangedLine, Tie)>>,
}

impl<'a> Blame<'a> {
    /// `diffs` reach further and further back.
    pub(super) fn new(scenario: &'a ScenarioResult, diffs: &'a [Diff]) -> Blame<'a> {
        Blame {
            scenario,
            diffs,
            by_frame: HashMap::new(),
        }
    }

    /// The shares add up to `delta`.
    pub(super) fn share_out(&mut self, delta: &Delta<'a>) -> Vec<Share<'a>> {
        let mut shares = Vec::new();
        let mut rest = Share {
            change: delta.change,
            lines: Vec::new(),
            sites: delta.suspects.clone(),
        };
        let Totals {
            allocs,
            bytes,
            leaked_bytes,
            ..
        } = delta.change;
        if allocs > 0.0 || bytes > 0.0 || leaked_bytes > 0.0 {
            while let Some(share) = self.split_off(&mut rest) {
                shares.push(share);
            }
        }
        shares.push(rest);
        shares
    }

    /// Takes from `rest` what its likeliest line accounts for. If that is all, the line goes
    /// into `rest` itself.
    fn split_off(&mut self, rest: &mut Share<'a>) -> Option<Share<'a>> {
        let figure = leading_figure(rest.change)?;
        let wanted = figure(rest.change);
        let sites_of = |candidate: &Candidate| {
            Vec::from_iter(candidate.sites.iter().map(|&index| rest.sites[index]))
        };
        let totals = |candidate: &Candidate| Totals::of(sites_of(candidate)).tidy();
        // A line whose sites add up to just the rise is the likeliest of all.
        let fit = |candidate: &Candidate| {
            let own = totals(candidate);
            let is_exact = figure(own) == wanted;
            let misses = (!is_exact, !(is_exact && own.bytes == rest.change.bytes));
            (misses, candidate.tie.is_beside, candidate.tie.age)
        };
        let mut candidates = self.candidates(&rest.sites);
        candidates.sort_by_cached_key(|candidate| {
            let allocs = totals(candidate).allocs;
            (fit(candidate), candidate.tie, Reverse(allocs.to_bits()))
        });
        let best = candidates.first()?;
        let (own, sites) = (totals(best), sites_of(best));

        if rest.change.allocs > own.allocs && best.sites.len() < rest.sites.len() {
            let change = Totals {
                allocs: own.allocs,
                bytes: own.bytes,
                leaked_bytes: own.leaked_bytes,
                ..Totals::default()
            };
            rest.change = rest.change.zip(change, |all, part| all - part).tidy();
            let others = rest.sites.iter().enumerate();
            let others = others.filter(|(index, _)| !best.sites.contains(index));
            rest.sites = others.map(|(_, &site)| site).collect();
            let lines = vec![best.line.clone()];
            return Some(Share {
                change,
                lines,
                sites,
            });
        }
        let is_rival =
            |other: &&Candidate| fit(other) == fit(best) && other.sites.is_disjoint(&best.sites);
        let rivals = candidates.iter().filter(is_rival);
        let lines = [best].into_iter().chain(rivals);
        rest.lines = lines.map(|candidate| candidate.line.clone()).collect();
        rest.sites = sites;
        None
    }

    fn candidates(&mut self, sites: &[&Site<f64>]) -> Vec<Candidate> {
        let mut all = BTreeMap::<(Place, bool), Candidate>::new();
        for (index, site) in sites.iter().enumerate() {
            let mut depth = 0;
            for &frame in &site.stack {
                let Some((line, tie)) = self.changed_line(frame) else {
                    continue;
                };
                let tie = Tie { depth, ..*tie };
                depth += 1;
                let key = (line.place.clone(), tie.is_beside);
                let candidate = all.entry(key).or_insert_with(|| Candidate {
                    line: line.clone(),
                    tie,
                    sites: BTreeSet::new(),
                });
                candidate.tie = candidate.tie.min(tie);
                candidate.sites.insert(index);
            }
        }
        all.into_values().collect()
    }

    fn changed_line(&mut self, frame: u32) -> Option<&(ChangedLine, Tie)> {
        let find = || find_line(self.scenario.frames.get(frame as usize)?, self.diffs);
        self.by_frame.entry(frame).or_insert_with(find).as_ref()
    }
}

fn find_line(frame: &Frame, diffs: &[Diff]) -> Option<(ChangedLine, Tie)> {
    let place = frame.place().filter(|_| frame.own)?;
    let mut found = Vec::new();
    for (age, diff) in diffs.iter().enumerate() {
        let own = diff.edit_at(&place);
        let own = own.filter(|edit| edit.kind == EditKind::Written);
        let edit = own.map(|edit| (place.line, edit));
        let Some((line, edit)) = edit.or_else(|| diff.related_edit(&place)) else {
            continue;
        };
        let changed = ChangedLine {
            place: Place {
                line,
                ..place.clone()
            },
            function: frame.short_function().into(),
            text: edit.text.clone(),
            is_removed: edit.kind == EditKind::Removed,
        };
        let tie = Tie {
            is_beside: own.is_none(),
            age,
            depth: 0,
        };
        found.push((changed, tie));
    }
    found.into_iter().min_by_key(|(_, tie)| *tie)
}

//! Divides a rise in allocations among the changed lines that lead to it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use boxscore_format::Site;
use boxscore_format::group::Totals;
use boxscore_format::results::{Metric, ScenarioResult};

use super::deltas::{Delta, leading_figure};
use super::diff::Diff;
use super::suspects::{ChangedLine, Closeness, Suspect, Suspects};

/// At most this many shares are split off a rise, since a generated table may have thousands of new
/// lines. What is left forms one more share, which may name several lines.
const MOST_SHARES: usize = 20;

/// A part of a [`Delta`], with the lines that may have caused it.
pub(super) struct Share<'a> {
    pub(super) change: Totals,
    /// The changed lines to blame, likeliest first. Empty if no changed line leads to the sites.
    pub(super) lines: Vec<ChangedLine>,
    pub(super) sites: Vec<&'a Site<f64>>,
}

/// How well the allocations made through a changed line match the size of the rise, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// They match the rise in count and in bytes.
    Exact,
    SameCount,
    Other,
}

struct Weighed {
    suspect: Suspect,
    /// The figures of the sites that the suspected line leads to.
    totals: Totals,
    fit: Fit,
}

impl Weighed {
    /// A key that sorts the likeliest suspect first.
    fn doubt(&self) -> (Fit, bool, usize) {
        let was_there_before = self.suspect.closeness != Closeness::NewCall;
        (self.fit, was_there_before, self.suspect.age)
    }
}

pub(super) struct Blame<'a> {
    suspects: Suspects<'a>,
    /// The changed lines where a call such as `with_capacity` or `reserve` was removed, by the name
    /// of the buffer's type.
    lost_capacities: HashMap<&'a str, ChangedLine>,
}

impl<'a> Blame<'a> {
    pub(super) fn new(
        scenario: &'a ScenarioResult,
        diffs: &'a [Diff],
        deltas: &[Delta<'a>],
    ) -> Blame<'a> {
        let lost =
            |delta: &Delta<'a>| Some((delta.origin.best_type()?, lost_capacity(delta, diffs)?));
        Blame {
            suspects: Suspects::new(scenario, diffs),
            lost_capacities: deltas.iter().filter_map(lost).collect(),
        }
    }

    /// Splits `delta` into shares, by the changed line to blame. The shares add up to `delta`.
    pub(super) fn share_out(&mut self, delta: &Delta<'a>) -> Vec<Share<'a>> {
        let change = delta.change;
        let mut rest = Share {
            change,
            lines: Vec::new(),
            sites: delta.sites.clone(),
        };
        let has_risen = |metric: &Metric| metric.of_sites(change) > 0.0;
        if !Metric::STEADY.iter().any(has_risen) {
            return vec![rest];
        }
        let mut shares = Vec::new();
        loop {
            let ranked = self.rank(&rest);
            let Some(best) = ranked.first() else {
                let name = delta.origin.best_type();
                let lost = name.and_then(|name| self.lost_capacities.get(name));
                rest.lines.extend(lost.cloned());
                break;
            };
            let is_part = best.totals.allocs < rest.change.allocs
                && best.suspect.sites.len() < rest.sites.len();
            if !is_part || shares.len() == MOST_SHARES {
                rest.lay_on(&ranked);
                break;
            }
            shares.push(rest.split_off(best));
        }
        shares.push(rest);
        shares
    }

    /// The lines that could have caused `share`, likeliest first.
    fn rank(&mut self, share: &Share<'a>) -> Vec<Weighed> {
        let Some(figure) = leading_figure(share.change) else {
            return Vec::new();
        };
        let lines = BTreeSet::from_iter(share.sites.iter().map(|site| site.origin.own_line()));
        let mut ranked = Vec::new();
        for suspect in self.suspects.of(&share.sites) {
            let totals = Totals::of(share.sites_of(&suspect)).tidy();
            let fit = match figure(totals) == figure(share.change) {
                true if totals.bytes == share.change.bytes => Fit::Exact,
                true => Fit::SameCount,
                false => Fit::Other,
            };
            // A line that made the same call before the change may have allocated all along. Unless
            // its figures match the rise, it is a suspect only if it makes more allocations than
            // the whole rise.
            let is_plausible = match suspect.closeness {
                _ if fit != Fit::Other => true,
                Closeness::NewCall => true,
                Closeness::OldCall if share.change.allocs > 0.0 && lines.len() > 1 => false,
                Closeness::OldCall | Closeness::Near => totals.allocs > share.change.allocs,
            };
            if is_plausible {
                ranked.push(Weighed {
                    suspect,
                    totals,
                    fit,
                });
            }
        }
        let size = |one: &Weighed| Reverse(one.totals.allocs.to_bits());
        ranked.sort_by_key(|one| (one.doubt(), one.suspect.depth, size(one)));
        ranked
    }
}

impl<'a> Share<'a> {
    fn sites_of(&self, suspect: &Suspect) -> Vec<&'a Site<f64>> {
        Vec::from_iter(suspect.sites.iter().map(|&index| self.sites[index]))
    }

    /// Moves the sites that `line` leads to out of this share, and returns them as a new share.
    fn split_off(&mut self, line: &Weighed) -> Share<'a> {
        let part = Share {
            change: Totals {
                peak_bytes: 0.0,
                ..line.totals
            },
            lines: vec![line.suspect.line.clone()],
            sites: self.sites_of(&line.suspect),
        };
        self.change = (self.change - part.change).tidy();
        let indexed = self.sites.iter().enumerate();
        let others = indexed.filter(|(index, _)| !line.suspect.sites.contains(index));
        self.sites = others.map(|(_, &site)| site).collect();
        part
    }

    /// Blames this whole share on the first line of `ranked`. Any equally likely line whose
    /// allocation sites are all different is listed as an alternative.
    fn lay_on(&mut self, ranked: &[Weighed]) {
        let best = &ranked[0];
        self.lines.push(best.suspect.line.clone());
        for other in &ranked[1..] {
            if other.doubt() == best.doubt() && other.suspect.sites.is_disjoint(&best.suspect.sites)
            {
                self.lines.push(other.suspect.line.clone());
            }
        }
        self.sites = self.sites_of(&best.suspect);
    }
}

/// If `fall` comes from removing a call such as `with_capacity`, the line where the call was
/// removed. That line needs a search of its own: the buffer now allocates where it is filled, so
/// the line is on no stack.
fn lost_capacity(fall: &Delta<'_>, diffs: &[Diff]) -> Option<ChangedLine> {
    let call = fall.origin.call.as_deref()?;
    if fall.change.allocs >= 0.0 || !(call.contains("capacity") || call.contains("reserve")) {
        return None;
    }
    let function = fall.origin.function.as_deref()?;
    let name = function.rsplit("::").next()?;
    diffs.iter().find_map(|diff| {
        let place = diff.removed_call(name, call)?;
        Some(ChangedLine::at(place, function, diff))
    })
}

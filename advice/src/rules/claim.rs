//! What a change does to the allocations that it is about.

use std::collections::HashSet;

use crate::spots::Member;

#[derive(Clone, Copy)]
pub(crate) enum Claim {
    /// Only building and running it can tell.
    Untried,
    /// They all go.
    All,
    /// They all go, and another buffer may grow in other steps than before.
    Roughly,
    /// This share of them goes.
    Share(f64),
    /// Each buffer is allocated once, at its final length.
    Growth,
    /// One buffer serves a whole loop.
    AllButOne,
}

#[derive(Default)]
pub(crate) struct Effect {
    /// The whole allocations that each site saves.
    pub(crate) shares: Vec<f64>,
    pub(crate) bytes: f64,
    pub(crate) peak_rise: u64,
}

impl Claim {
    pub(super) fn if_sure(self, is_sure: bool) -> Claim {
        if is_sure { self } else { Claim::Untried }
    }

    pub(crate) fn effect(self, members: &[Member<'_>]) -> Effect {
        let sites = || members.iter().map(|member| member.site);
        let of_share = |share: f64| Effect {
            shares: Vec::from_iter(sites().map(|site| (site.allocs * share).round())),
            bytes: sites().map(|site| site.bytes * share).sum(),
            peak_rise: 0,
        };
        match self {
            Claim::Untried => Effect::default(),
            Claim::All | Claim::Roughly => of_share(1.0),
            Claim::Share(share) => of_share(share),
            Claim::Growth => {
                // Each step of growth doubles a block, and leaves the smaller one behind.
                let left_behind = sites()
                    .filter(|site| site.reallocs > 0.0)
                    .map(|site| site.bytes / 2.0);
                Effect {
                    shares: Vec::from_iter(sites().map(|site| site.reallocs.round())),
                    bytes: left_behind
                        .chain(sites().filter_map(|site| site.spare_bytes))
                        .sum(),
                    peak_rise: 0,
                }
            }
            Claim::AllButOne => all_but_one(members).unwrap_or_default(),
        }
    }
}

/// `None` unless it is known how often the loop itself starts.
fn all_but_one(members: &[Member<'_>]) -> Option<Effect> {
    let mut effect = Effect::default();
    let mut starts = HashSet::new();
    for member in members {
        let callers = Vec::from_iter(member.callers());
        let outermost_own = callers
            .iter()
            .rposition(|frame| frame.own)
            .map_or(0, |index| index + 1);
        // A loop or an iterator further out may start it any number of times.
        if callers[..outermost_own]
            .iter()
            .any(|frame| !frame.own || frame.loop_line.is_some())
        {
            return None;
        }
        let site = member.site;
        let (smallest, largest) = site.size_range;
        let path = Vec::from_iter(callers.iter().map(|frame| (&frame.file, frame.line)));
        // What is left is the first block, and its growth to the largest size.
        let left = if site.reallocs > 0.0 {
            f64::from((largest / smallest.max(1)).max(1).ilog2() + 1)
        } else {
            f64::from(starts.insert((member.id.0, path)))
        };
        let saves = (site.allocs - left).max(0.0).round();
        effect.shares.push(saves);
        effect.bytes += site.bytes * saves / site.allocs;
        effect.peak_rise = effect.peak_rise.max(largest);
    }
    Some(effect)
}

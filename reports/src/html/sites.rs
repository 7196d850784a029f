//! Sites as columns of numbers, which point into the [`Index`](super::index::Index).

use std::collections::BTreeMap;

use boxscore_format::group::{Group, Totals};
use boxscore_format::text;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::index::Indexed;

/// It is written without a fraction where it has none.
#[derive(Clone, Copy)]
pub(super) struct Figure(pub(super) f64);

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as u64;
        if whole as f64 == self.0 {
            out.serialize_u64(whole)
        } else {
            out.serialize_f64(self.0)
        }
    }
}

/// A column for each measure.
#[derive(Default, Serialize)]
pub(super) struct Measures {
    allocs: Vec<Figure>,
    bytes: Vec<Figure>,
    peak: Vec<Figure>,
    leak: Vec<Figure>,
}

impl Measures {
    pub(super) fn push(&mut self, totals: Totals) {
        self.allocs.push(Figure(totals.allocs));
        self.bytes.push(Figure(totals.bytes));
        self.peak.push(Figure(totals.peak_bytes));
        self.leak.push(Figure(totals.leaked_bytes));
    }
}

/// The columns have a figure for each site, in the order of their stacks.
#[derive(Default, Serialize)]
pub(super) struct Sites {
    origin: Vec<u32>,
    #[serde(flatten)]
    measures: Measures,
    /// For each site: how many outer frames it shares with the one before, how many follow, and
    /// then those, outermost first.
    stacks: Vec<u32>,
    /// By the number of the line.
    lines: BTreeMap<u32, LineFacts>,
}

#[derive(Serialize)]
struct LineFacts {
    sizes: (u64, u64),
    /// In a program, whether it is growing.
    verdict: Option<&'static str>,
    phrases: Vec<String>,
}

/// A site, and as much of its stack as is to be shown.
pub(super) type Shown<'a> = (&'a Indexed<'a>, &'a [u32]);

pub(super) fn whole_stacks<'a>(sites: &'a [Indexed<'a>]) -> Vec<Shown<'a>> {
    sites.iter().map(|site| (site, &site.stack[..])).collect()
}

impl Sites {
    /// Those that differ only in their figures become one.
    pub(super) fn of(mut sites: Vec<Shown<'_>>) -> Sites {
        fn key<'a>(&(site, stack): &Shown<'a>) -> (&'a [u32], u32) {
            (stack, site.origin)
        }
        sites.par_sort_by_key(key);

        let mut columns = Sites::default();
        let mut previous: &[u32] = &[];
        for alike in sites.chunk_by(|a, b| key(a) == key(b)) {
            let (stack, origin) = key(&alike[0]);
            let pairs = previous.iter().zip(stack);
            let shared = pairs.take_while(|(a, b)| a == b).count();
            let rest = &stack[shared..];
            columns.stacks.extend([shared as u32, rest.len() as u32]);
            columns.stacks.extend(rest);
            previous = stack;

            columns.origin.push(origin);
            let totals = Totals::of(alike.iter().map(|(one, _)| one.site));
            columns.measures.push(totals);
        }
        columns
    }

    /// With the facts of each line. `peak` is that of their scenarios.
    pub(super) fn explained(sites: Vec<Shown<'_>>, peak: f64) -> Sites {
        let mut by_line = BTreeMap::<u32, Vec<_>>::new();
        for (one, _) in &sites {
            let members = by_line.entry(one.line).or_default();
            members.push((one.scenario, one.site));
        }
        let lines = by_line.into_par_iter().map(|(number, members)| {
            let sites = Vec::from_iter(members.iter().map(|&(_, site)| site));
            let totals = Totals::of(sites.iter().copied());
            let line = Group { sites, totals };
            let facts = LineFacts {
                sizes: line.size_range(),
                verdict: line.is_growing().then_some("growing"),
                phrases: text::facts(&members, peak),
            };
            (number, facts)
        });
        Sites {
            lines: lines.collect(),
            ..Sites::of(sites)
        }
    }
}

//! Packs allocation sites into columns of numbers for the page's script. Frames and origins are
//! given as their ids in the [`Index`](super::index::Index).

use std::collections::{BTreeMap, BTreeSet};

use boxscore_format::group::{Group, Totals};
use boxscore_format::results::is_box;
use boxscore_format::text;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::index::Indexed;
use super::measures::{ByMeasure, Figure};

/// Allocation sites as columns with one entry for each site. The sites are sorted by stack.
#[derive(Default, Serialize)]
pub(super) struct Sites {
    origin: Vec<u32>,
    #[serde(flatten)]
    measures: ByMeasure<Vec<Figure>>,
    /// The stacks, packed. For each site: how many outer frames it shares with the previous site,
    /// how many more frames it has, and then those frames' ids, outermost first.
    stacks: Vec<u32>,
    /// The allocation sizes and descriptive phrases for each table row that is a source line. The
    /// key lists the ids of the row's origins, such as `3,7`. A row that a filter has narrowed thus
    /// has a different key, and never shows facts that describe the whole line.
    facts: BTreeMap<String, Value>,
    /// How much each scenario contributes to each site's figures.
    #[serde(skip)]
    pub(super) shares: Shares,
}

/// How much each scenario contributes to the figures of each origin, or of each site. The columns
/// have one entry for each pair of a scenario and an origin (or site).
#[derive(Default, Serialize)]
pub(super) struct Shares {
    scenario: Vec<u32>,
    /// The id of the origin, or the index of the site in `Sites`.
    of: Vec<u32>,
    #[serde(flatten)]
    measures: ByMeasure<Vec<Figure>>,
}

impl Shares {
    pub(super) fn push(&mut self, scenario: u32, of: u32, totals: Totals) {
        self.scenario.push(scenario);
        self.of.push(of);
        self.measures.push(totals);
    }
}

/// A site, and as much of its stack as is to be shown.
pub(super) type Shown<'a> = (&'a Indexed<'a>, &'a [u32]);

pub(super) fn whole_stacks<'a>(sites: &'a [Indexed<'a>]) -> Vec<Shown<'a>> {
    sites.iter().map(|site| (site, &site.stack[..])).collect()
}

impl Sites {
    /// Packs `sites` into columns. Sites with the same stack and origin are added up.
    pub(super) fn of(mut sites: Vec<Shown<'_>>) -> Sites {
        fn key<'a>(&(site, stack): &Shown<'a>) -> (&'a [u32], u32) {
            (stack, site.origin)
        }
        sites.par_sort_by_key(key);
        let totals = |some: &[Shown<'_>]| Indexed::totals(some.iter().map(|&(one, _)| one));

        let mut columns = Sites::default();
        let mut previous: &[u32] = &[];
        for (number, alike) in (0..).zip(sites.chunk_by(|a, b| key(a) == key(b))) {
            let (stack, origin) = key(&alike[0]);
            let pairs = previous.iter().zip(stack);
            let shared = pairs.take_while(|(a, b)| a == b).count();
            let rest = &stack[shared..];
            columns.stacks.extend([shared as u32, rest.len() as u32]);
            columns.stacks.extend(rest);
            previous = stack;

            columns.origin.push(origin);
            columns.measures.push(totals(alike));
            for own in alike.chunk_by(|(a, _), (b, _)| a.entry.number == b.entry.number) {
                let scenario = own[0].0.entry.number;
                columns.shares.push(scenario, number, totals(own));
            }
        }
        columns
    }

    /// Packs `sites` into columns, and fills in `facts` too. `peak` is the peak of live bytes in
    /// the sites' scenario, or the sum of the peaks if there are several scenarios.
    pub(super) fn explained(sites: Vec<Shown<'_>>, peak: f64) -> Sites {
        let mut by_origin = BTreeMap::<u32, Vec<&Indexed<'_>>>::new();
        for &(one, _) in &sites {
            by_origin.entry(one.origin).or_default().push(one);
        }
        let explain = |origins: Vec<u32>| {
            let all = origins.iter().flat_map(|origin| &by_origin[origin]);
            let members = Vec::from_iter(all.map(|one| (one.scenario, one.site)));
            let sites = Vec::from_iter(members.iter().map(|&(_, site)| site));
            let totals = Totals::of(sites.iter().copied());
            let sizes = Group { sites, totals }.size_range();
            let facts = json!({ "sizes": sizes, "phrases": text::all_facts(&members, peak) });
            let key = Vec::from_iter(origins.iter().map(u32::to_string)).join(",");
            (key, facts)
        };
        let rows = rows_of_lines(by_origin.values().map(|sites| sites[0]));
        Sites {
            facts: rows.into_par_iter().map(explain).collect(),
            ..Sites::of(sites)
        }
    }
}

/// Lists the origin ids of every row that the page can show for a source line. The page groups by
/// the user's line or by the innermost line, each with its "Only boxes" filter on or off. `origins`
/// must yield one site for each origin.
fn rows_of_lines<'a>(origins: impl Iterator<Item = &'a Indexed<'a>>) -> BTreeSet<Vec<u32>> {
    let mut rows = BTreeMap::<_, Vec<u32>>::new();
    for one in origins {
        for (grouping, line) in one.lines.into_iter().enumerate() {
            for only_boxes in [false, true] {
                if is_box(one.site) || !only_boxes {
                    let row = rows.entry((grouping, line, only_boxes)).or_default();
                    row.push(one.origin);
                }
            }
        }
    }
    rows.into_values().collect()
}

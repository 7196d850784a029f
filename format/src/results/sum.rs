//! Sites added up over many scenarios.

use std::collections::BTreeMap;

use super::scenario::ScenarioResult;
use crate::group::{self, Group, Totals};
use crate::{Kind, Origin, Site};

/// The sites of all scenarios that share a key.
pub struct Sum<'a> {
    /// Most allocations first.
    pub group: Group<'a>,
    /// The same sites, each with its scenario, in the order of the scenarios.
    pub members: Vec<(&'a ScenarioResult, &'a Site<f64>)>,
}

impl<'a> Sum<'a> {
    /// One for each value of `key`, most allocations first. A site with no key is left out.
    pub fn by<K: Ord>(
        scenarios: impl IntoIterator<Item = &'a ScenarioResult>,
        key: impl Fn(&'a Site<f64>) -> Option<K>,
    ) -> Vec<Sum<'a>> {
        let mut all = BTreeMap::<K, Vec<_>>::new();
        for scenario in scenarios.into_iter().filter(|one| one.error.is_none()) {
            for site in scenario.own_sites() {
                if let Some(key) = key(site) {
                    all.entry(key).or_default().push((scenario, site));
                }
            }
        }
        let mut sums = Vec::from_iter(all.into_values().map(Sum::of));
        sums.sort_by(|a, b| {
            b.totals()
                .allocs
                .total_cmp(&a.totals().allocs)
                .then(b.totals().bytes.total_cmp(&a.totals().bytes))
        });
        sums
    }

    /// One for each line.
    pub fn by_line(scenarios: impl IntoIterator<Item = &'a ScenarioResult>) -> Vec<Sum<'a>> {
        Sum::by(scenarios, |site| Some(line_of(site)))
    }

    fn of(members: Vec<(&'a ScenarioResult, &'a Site<f64>)>) -> Sum<'a> {
        let mut sites = Vec::from_iter(members.iter().map(|&(_, site)| site));
        sites.sort_by(|a, b| b.allocs.total_cmp(&a.allocs));
        let totals = Totals::of(sites.iter().copied()).tidy();
        Sum {
            group: Group { sites, totals },
            members,
        }
    }

    /// Its figures.
    pub fn totals(&self) -> Totals {
        self.group.totals
    }

    /// How many scenarios have any of it.
    pub fn reach(&self) -> usize {
        let runs = self.members.chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b));
        runs.count()
    }

    /// Whether all of it is in tests or benchmarks.
    pub fn in_test(&self) -> bool {
        self.group.sites.iter().all(|site| site.in_test)
    }

    /// Such as `String at src/a.rs:3 in parse, and 2 more types`.
    pub fn as_line(&self) -> String {
        let types = group::by_type(self.group.sites.iter().copied());
        let origin = types[0].origin();
        match types.len() - 1 {
            0 => origin.to_string(),
            1 => format!("{origin}, and {}", types[1].origin().label()),
            more => format!("{origin}, and {more} more types"),
        }
    }
}

/// What the sites of one line share. Where no line is known, a type stands for one.
pub fn line_of(site: &Site<f64>) -> (&Option<String>, Option<u32>, Option<&str>) {
    let Origin { file, line, .. } = &site.origin;
    (
        file,
        *line,
        site.origin.best_type().filter(|_| line.is_none()),
    )
}

/// Whether it is a box, a boxed closure or a boxed future.
pub fn is_box(site: &Site<f64>) -> bool {
    matches!(
        site.origin.kind,
        Kind::Box | Kind::BoxedClosure | Kind::BoxedFuture
    )
}

//! Compares two versions of a baseline.

use std::collections::BTreeSet;

use boxscore_format::results::{FORMAT, Results, Source};

use super::baseline::Baseline;
use super::change::Comparison;
use super::compare::compare_runs;
use super::policy::Policy;

/// How one baseline differs from another.
pub struct Difference {
    /// The later baseline's entries that differ from the earlier one's, turned back into results.
    pub results: Results,
    /// The comparison of `results` with the earlier baseline.
    pub comparison: Comparison,
}

impl Difference {
    /// Compares every section of two baselines. A scenario whose name is in several sections is
    /// called `name [section]`.
    pub fn of(before: &Baseline, after: &Baseline, policy: &Policy, against: &str) -> Difference {
        let mut results = Results {
            format: FORMAT,
            ..Results::default()
        };
        let mut comparison = Comparison {
            against: against.into(),
            is_exact: true,
            ..Comparison::default()
        };
        for section in before.sections_with(after) {
            let mut part = Difference::in_section(before, after, section, policy);
            let changes = part.comparison.changes.iter_mut().map(|it| &mut it.name);
            for name in changes.chain(part.results.scenarios.iter_mut().map(|it| &mut it.name)) {
                if before.has_elsewhere(name, section) || after.has_elsewhere(name, section) {
                    *name = with_section(name, section);
                }
            }
            results.scenarios.extend(part.results.scenarios);
            let part = part.comparison;
            comparison.changes.extend(part.changes);
            comparison.unchanged += part.unchanged;
            comparison.build_differences.extend(part.build_differences);
        }
        comparison.changes.sort_by_key(|change| change.status);
        Difference {
            results,
            comparison,
        }
    }

    /// Compares one section, such as a target's.
    pub(crate) fn in_section(
        before: &Baseline,
        after: &Baseline,
        section: &str,
        policy: &Policy,
    ) -> Difference {
        let (old, new) = (before.entries(section), after.entries(section));
        let [earlier, later] = [(old, new), (new, old)].map(|(own, other)| {
            let mut results = Results::default();
            results.selection.source = Source::of_section(section);
            for (name, entry) in own {
                if other.get(name) != Some(entry) {
                    results.scenarios.push(entry.to_scenario(name));
                }
            }
            results
        });
        let mut comparison = compare_runs(&earlier, &later, policy, "");
        comparison.unchanged += new.len() - later.scenarios.len();
        if let (Some(was), Some(now)) = (before.builds.get(section), after.builds.get(section))
            && was != now
        {
            comparison.build_differences = [(was.clone(), now.clone())].into();
        }
        Difference {
            results: later,
            comparison,
        }
    }

    /// Replaces the sites in `self.results` with those of `run`, since a baseline's sites have no
    /// line numbers or stacks. This is done only for a scenario whose allocations and bytes in
    /// `run` equal those in the later baseline.
    pub fn take_sites(&mut self, run: &Results) {
        let measured = run.by_name();
        let tagged = with_section("", &run.section());
        for scenario in &mut self.results.scenarios {
            let Some(&real) = measured.get(scenario.name.trim_end_matches(&tagged)) else {
                continue;
            };
            let (kept, found) = (scenario.per_call, real.per_call);
            if real.has_sites() && (kept.allocs, kept.bytes) == (found.allocs, found.bytes) {
                scenario.sites = real.sites.clone();
                if let Some(repeats) = scenario.repeats_mut() {
                    repeats.first = real.first().cloned();
                }
                scenario.frames = real.frames.clone();
            }
        }
    }
}

/// Adds the section to a scenario's name, for when several sections have that name.
pub(crate) fn with_section(name: &str, section: &str) -> String {
    format!("{name} [{section}]")
}

impl Baseline {
    /// The names of the sections that either baseline has.
    pub(crate) fn sections_with<'a>(&'a self, other: &'a Baseline) -> BTreeSet<&'a String> {
        BTreeSet::from_iter(self.scenarios.keys().chain(other.scenarios.keys()))
    }

    fn has_elsewhere(&self, name: &str, section: &str) -> bool {
        let mut sections = self.scenarios.iter();
        sections.any(|(other, entries)| other != section && entries.contains_key(name))
    }
}

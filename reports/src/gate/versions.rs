//! Compares two versions of a baseline.

use std::collections::{BTreeMap, BTreeSet};

use boxscore_format::results::{FORMAT, Results, Selection, Source};

use super::baseline::Baseline;
use super::change::Comparison;
use super::compare::compare_runs;
use super::policy::Policy;

/// How one baseline differs from another.
pub struct Difference {
    /// The later baseline's entries that differ, as the run that would have written them.
    pub results: Results,
    /// Those beside the earlier baseline's.
    pub comparison: Comparison,
}

impl Difference {
    /// It covers every section. A name that several have is followed by its section.
    pub fn of(before: &Baseline, after: &Baseline, policy: &Policy, against: &str) -> Difference {
        let results = Results {
            format: FORMAT,
            ..Results::default()
        };
        let comparison = compare_runs(&results, &results, policy, against);
        let mut whole = Difference {
            results,
            comparison,
        };
        for section in before.sections_with(after) {
            let mut part = Difference::in_section(before, after, section, policy);
            let changes = part.comparison.changes.iter_mut().map(|it| &mut it.name);
            for name in changes.chain(part.results.scenarios.iter_mut().map(|it| &mut it.name)) {
                if before.has_elsewhere(name, section) || after.has_elsewhere(name, section) {
                    *name = with_section(name, section);
                }
            }
            whole.results.scenarios.extend(part.results.scenarios);
            let (all, own) = (&mut whole.comparison, part.comparison);
            all.changes.extend(own.changes);
            all.unchanged += own.unchanged;
            all.build_differences.extend(own.build_differences);
        }
        whole.comparison.sums = None;
        whole.comparison.changes.sort_by_key(|change| change.status);
        whole
    }

    /// The same for one section, such as a target's.
    pub(crate) fn in_section(
        before: &Baseline,
        after: &Baseline,
        section: &str,
        policy: &Policy,
    ) -> Difference {
        let no_entries = BTreeMap::new();
        let old = before.scenarios.get(section).unwrap_or(&no_entries);
        let new = after.scenarios.get(section).unwrap_or(&no_entries);
        let [earlier, later] = [(old, new), (new, old)].map(|(own, other)| {
            let differing = own
                .iter()
                .filter(|&(name, entry)| other.get(name) != Some(entry));
            Results {
                format: FORMAT,
                selection: Selection {
                    source: Source::of_section(section),
                    ..Selection::default()
                },
                scenarios: differing
                    .map(|(name, entry)| entry.to_scenario(name))
                    .collect(),
                ..Results::default()
            }
        });
        let mut comparison = compare_runs(&earlier, &later, policy, "");
        comparison.unchanged += new.len() - later.scenarios.len();
        if let (Some(was), Some(now)) = (before.builds.get(section), after.builds.get(section))
            && was != now
        {
            comparison
                .build_differences
                .insert((was.clone(), now.clone()));
        }
        Difference {
            results: later,
            comparison,
        }
    }

    /// Takes lines and stacks from a run, wherever it measured what the later baseline says.
    pub fn take_sites(&mut self, run: &Results) {
        let measured = run.finished().map(|scenario| (&scenario.name, scenario));
        let measured: BTreeMap<_, _> = measured.collect();
        let tagged = with_section("", &run.section());
        for scenario in &mut self.results.scenarios {
            let name = scenario.name.trim_end_matches(&tagged).to_owned();
            let Some(&real) = measured.get(&name) else {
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

/// Tells apart the scenarios of one name in several sections.
pub(crate) fn with_section(name: &str, section: &str) -> String {
    format!("{name} [{section}]")
}

impl Baseline {
    /// Those that either has.
    pub(crate) fn sections_with<'a>(&'a self, other: &'a Baseline) -> BTreeSet<&'a String> {
        self.scenarios
            .keys()
            .chain(other.scenarios.keys())
            .collect()
    }

    fn has_elsewhere(&self, name: &str, section: &str) -> bool {
        let mut sections = self.scenarios.iter();
        sections.any(|(other, entries)| other != section && entries.contains_key(name))
    }
}

//! Compares two versions of a baseline.

use std::collections::{BTreeMap, BTreeSet};

use boxscore_format::results::{FORMAT, Results};

use super::baseline::Baseline;
use super::change::Comparison;
use super::compare::compare_runs;
use super::entry::Entry;
use super::policy::Policy;

/// How one baseline differs from another.
pub struct Difference {
    /// The later baseline's entries that differ, as the run that would have written them.
    pub results: Results,
    /// Those beside the earlier baseline's.
    pub comparison: Comparison,
}

impl Difference {
    /// It covers every target. A name that several have is followed by its target.
    pub fn of(before: &Baseline, after: &Baseline, policy: &Policy, against: &str) -> Difference {
        let no_entries = BTreeMap::new();
        let sections = before.scenarios.keys().chain(after.scenarios.keys());
        let empty = || Results {
            format: FORMAT,
            ..Results::default()
        };
        let (mut earlier, mut later) = (empty(), empty());
        let mut equal = 0;
        for section in BTreeSet::from_iter(sections) {
            let old = before.scenarios.get(section).unwrap_or(&no_entries);
            let new = after.scenarios.get(section).unwrap_or(&no_entries);
            let scenario = |name: &String, entry: &Entry| {
                if before.has_elsewhere(name, section) || after.has_elsewhere(name, section) {
                    entry.to_scenario(&format!("{name} [{section}]"))
                } else {
                    entry.to_scenario(name)
                }
            };
            for (name, entry) in new {
                let old_entry = old.get(name);
                if old_entry == Some(entry) {
                    equal += 1;
                    continue;
                }
                later.scenarios.push(scenario(name, entry));
                let old_scenario = old_entry.map(|entry| scenario(name, entry));
                earlier.scenarios.extend(old_scenario);
            }
            for (name, entry) in old.iter().filter(|(name, _)| !new.contains_key(*name)) {
                earlier.scenarios.push(scenario(name, entry));
            }
        }

        let mut comparison = compare_runs(&earlier, &later, policy, against);
        comparison.unchanged += equal;
        comparison.ungated = 0;
        for (section, now) in &after.builds {
            if let Some(was) = before.builds.get(section).filter(|was| *was != now) {
                let difference = format!("was {was}; now {now}");
                comparison.build_differences.insert(difference);
            }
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
        for scenario in &mut self.results.scenarios {
            let tagged = format!(" [{}]", run.section());
            let name = scenario.name.trim_end_matches(&tagged).to_owned();
            let Some(&real) = measured.get(&name) else {
                continue;
            };
            let (kept, found) = (scenario.per_call, real.per_call);
            if real.has_sites() && (kept.allocs, kept.bytes) == (found.allocs, found.bytes) {
                scenario.sites = real.sites.clone();
                scenario.first = real.first.clone();
                scenario.frames = real.frames.clone();
            }
        }
    }
}

impl Baseline {
    fn has_elsewhere(&self, name: &str, section: &str) -> bool {
        let mut sections = self.scenarios.iter();
        sections.any(|(other, entries)| other != section && entries.contains_key(name))
    }
}

//! Divides the cases (tests or benchmarks) of one binary among processes.

use std::collections::BTreeMap;

use anyhow::Result;
use boxscore_host::hash;

use super::cases::{Cases, Ran};
use super::harness::Kind;
use super::plan::Plan;
use super::together::Group;

/// With libtest-mimic, a shared process runs all of the binary's cases, wanted or not. So if fewer
/// than this many are wanted, and the binary has others, each wanted case runs alone.
const FEW_CASES: usize = 8;
/// Roughly how many bytes of case names one command line may have.
const ARGUMENT_BYTES: usize = 100_000;

/// Cases to run in one process. If that process dies, further processes run the remaining cases.
pub(super) enum Job<'a> {
    Alone(&'a str),
    /// Several cases. The number is unique among the binary's jobs. It is the seed that fixes the
    /// order of hash tables in the job's process.
    Together(usize, Group<'a>),
}

impl Cases<'_> {
    /// The jobs that run the cases which `plan` asks for. A case's job is chosen by a hash of its
    /// name, so the old and the new code group their cases alike.
    pub fn jobs(&self, plan: &Plan<'_>) -> Vec<Job<'_>> {
        let names = self.names.iter().map(String::as_str);
        let wanted = Vec::from_iter(names.clone().filter(|name| plan.takes(&self.name_of(name))));
        let is_shared = match self.harness.kind {
            Kind::Libtest => true,
            Kind::Mimic => wanted.len() >= FEW_CASES.min(self.names.len()),
            _ => false,
        };
        // Cases can share a process only if the recorder sees the harness print the start of each
        // one. For that it must redirect glibc's `write`, which needs a preloadable binary.
        if plan.is_alone || !is_shared || !self.harness.is_preloadable {
            return wanted.into_iter().map(Job::Alone).collect();
        }
        if self.harness.kind == Kind::Mimic {
            // libtest-mimic accepts only one name to run, but any number of names to skip. So it
            // runs every case but those that the user skips.
            let skips = &plan.selection.skips;
            let is_kept = |name: &&str| !skips.iter().any(|skip| self.name_of(name).contains(skip));
            return vec![Job::Together(0, names.filter(is_kept).collect())];
        }
        let bytes: usize = wanted.iter().map(|name| name.len()).sum();
        let least = 2 * rayon::current_num_threads();
        let count = least.max(bytes / ARGUMENT_BYTES).next_power_of_two();
        let mut groups = BTreeMap::<usize, Group<'_>>::new();
        for name in wanted {
            let number = hash::number(name) as usize % count;
            groups.entry(number).or_default().insert(name);
        }
        let job = |(number, group)| Job::Together(number, group);
        groups.into_iter().map(job).collect()
    }

    pub fn run(&self, job: &Job<'_>, plan: &Plan<'_>) -> Result<Vec<Ran>> {
        let (seed, mut group) = match job {
            Job::Alone(name) => return Ok(vec![self.run_alone(name, plan)?]),
            Job::Together(number, group) => (number.to_string(), group.clone()),
        };
        let mut all = Vec::new();
        // If a case ends its process, another process takes on the cases that never started.
        while !group.is_empty() {
            let count = group.len();
            all.extend(self.run_together(&mut group, &seed, plan)?);
            if group.len() == count {
                break;
            }
        }
        for name in group.iter().filter(|name| plan.takes(&self.name_of(name))) {
            all.push(self.run_alone(name, plan)?);
        }
        Ok(all)
    }
}

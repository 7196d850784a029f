//! The cases of one binary, and how they are shared out among processes.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use boxscore_format::text::one_line;
use boxscore_host::hash;

use super::cases::{Cases, Outcome};
use super::harness::{Group, Kind};
use super::plan::Counting;

/// If fewer of a libtest-mimic binary's cases than this are wanted, and it has others, each wanted
/// case runs alone. Running them together would run all the binary's cases.
const FEW_CASES: usize = 8;
/// The names in one command take no more bytes than this, on average.
const ARGUMENT_BYTES: usize = 100_000;

pub(super) struct Listing<'a> {
    /// `package/target`
    pub suite: String,
    pub cases: Cases<'a>,
    /// The harness's names for the cases that cargo would run. A harness that runs them together
    /// may know more, whose names cannot be listed.
    pub names: Vec<String>,
    /// Several of the binary's cases can run in one process.
    pub can_share: bool,
}

/// The work of one process, and of any processes that must finish that work if the first dies.
pub(super) enum Job<'a> {
    Alone(&'a str),
    /// A group of cases. The number tells this job from the binary's other jobs.
    Together(usize, Vec<&'a str>),
    /// All the cases but those that the user leaves out.
    AllBut(Vec<&'a str>),
}

/// What became of one case.
pub(super) struct Ran {
    /// The scenario's name.
    pub name: String,
    /// The harness's name for the case.
    pub own_name: String,
    pub outcome: Outcome,
}

impl Listing<'_> {
    /// A case's name may have any character, and a scenario's has no control character.
    pub fn scenario_name(&self, own_name: &str) -> String {
        format!("{}/{}", self.suite, one_line(own_name))
    }

    /// The jobs that run the cases which `is_wanted` accepts. `is_skipped` accepts the cases that
    /// must not even start. A case's job is chosen by a hash of its name, so both sides of a change
    /// group their cases alike.
    pub fn jobs(
        &self,
        is_alone: bool,
        cores: usize,
        is_wanted: &dyn Fn(&str) -> bool,
        is_skipped: &dyn Fn(&str) -> bool,
    ) -> Vec<Job<'_>> {
        let names = || self.names.iter().map(String::as_str);
        let wanted = Vec::from_iter(names().filter(|name| is_wanted(&self.scenario_name(name))));
        let is_mimic = self.cases.harness.kind == Kind::Mimic;
        let is_few = is_mimic && wanted.len() < FEW_CASES.min(self.names.len());
        if is_alone || !self.can_share || is_few {
            return wanted.into_iter().map(Job::Alone).collect();
        }
        if is_mimic {
            // libtest-mimic accepts only one name to run, but any number of names to skip.
            return vec![Job::AllBut(
                names()
                    .filter(|name| is_skipped(&self.scenario_name(name)))
                    .collect(),
            )];
        }
        let bytes: usize = wanted.iter().map(|name| name.len()).sum();
        let count = (2 * cores).max(bytes / ARGUMENT_BYTES).next_power_of_two();
        let mut groups = BTreeMap::<usize, Vec<&str>>::new();
        for name in wanted {
            groups
                .entry(hash::number(name) as usize % count)
                .or_default()
                .push(name);
        }
        groups
            .into_iter()
            .map(|(number, names)| Job::Together(number, names))
            .collect()
    }

    pub fn run(
        &self,
        job: &Job<'_>,
        is_wanted: &dyn Fn(&str) -> bool,
        counting: Counting<'_>,
    ) -> Result<Vec<Ran>> {
        let is_case_wanted = |name: &str| is_wanted(&self.scenario_name(name));
        let (number, mut group) = match job {
            Job::Alone(name) => return self.run_each_alone([*name], counting),
            Job::Together(number, names) => (*number, Group::Only(names.clone())),
            Job::AllBut(names) => (0, Group::AllBut(names.clone())),
        };
        let mut ran = Vec::new();
        loop {
            let is_left = |name: &&str| group.has(name) && is_case_wanted(name);
            let left = self.names.iter().map(String::as_str).filter(is_left);
            let Some(sitting) =
                self.cases
                    .run_together(&group, &number.to_string(), &is_case_wanted, counting)?
            else {
                ran.extend(self.run_each_alone(left, counting)?);
                return Ok(ran);
            };
            let mut seen = HashMap::<&str, usize>::new();
            let mut names = Vec::new();
            for (name, _) in &sitting.cases {
                // libtest-mimic lets two cases have one name.
                let count = seen
                    .entry(name)
                    .and_modify(|count| *count += 1)
                    .or_insert(1);
                names.push(if *count == 1 {
                    name.clone()
                } else {
                    format!("{name} #{count}")
                });
            }
            let is_last = !sitting.is_cut_short
                || !group.leave_out(&self.names, |name| seen.contains_key(name));
            for ((own_name, outcome), name) in sitting.cases.into_iter().zip(names) {
                let name = self.scenario_name(&name);
                ran.extend(outcome.map(|outcome| Ran {
                    name,
                    own_name,
                    outcome,
                }));
            }
            if is_last {
                return Ok(ran);
            }
        }
    }

    fn run_each_alone<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
        counting: Counting<'_>,
    ) -> Result<Vec<Ran>> {
        let run = |name: &str| {
            Ok(Ran {
                name: self.scenario_name(name),
                own_name: name.into(),
                outcome: self.cases.run_alone(name, counting)?,
            })
        };
        names.into_iter().map(run).collect()
    }
}

//! Tries changes in a copy of the project, and keeps those that build, save and pass the tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use boxscore_advice::Candidate;
use boxscore_format::results::{Figures, Results, Selection};
use boxscore_reports::gate::PERCENT_FOR_TESTS;

use crate::args::Suites;
use crate::cargo::{BuildFailure, Project, TestRun};
use crate::git::{Replica, Version};
use crate::{measure, terminal};

/// Each takes a build and a run.
const MOST_TRIES: usize = 24;
/// For `cargo test`, which a change may have made endless.
const PATIENCE: Duration = Duration::from_secs(600);

/// A change that held, with what it saved after those before it.
pub struct Proof<'a> {
    pub candidate: &'a Candidate,
    pub allocs: f64,
    pub bytes: f64,
}

/// By file: its text before and after `candidates`.
pub fn edited<'a>(
    candidates: impl IntoIterator<Item = &'a Candidate>,
) -> BTreeMap<&'a str, (&'a str, String)> {
    let mut by_file = BTreeMap::<&str, Vec<&Candidate>>::new();
    for candidate in candidates {
        by_file
            .entry(&candidate.patch.at.file)
            .or_default()
            .push(candidate);
    }
    let edit = |(name, own): (&'a str, Vec<&'a Candidate>)| {
        let edits = own.iter().flat_map(|candidate| &candidate.patch.edits);
        (
            name,
            (
                &*own[0].source,
                boxscore_advice::apply(&own[0].source, edits),
            ),
        )
    };
    by_file.into_iter().map(edit).collect()
}

/// The figures of each scenario that finished.
type Counts = HashMap<String, Figures>;

/// Tries changes in a copy of the project.
pub struct Prover<'a> {
    project: &'a Project,
    args: &'a Suites,
    selection: &'a Selection,
    copy: Replica,
    /// Their figures differ from run to run, and so prove nothing.
    unstable: BTreeSet<&'a str>,
}

impl<'a> Prover<'a> {
    /// `results` are those of the working tree.
    pub fn set_up(
        project: &'a Project,
        args: &'a Suites,
        selection: &'a Selection,
        results: &'a Results,
    ) -> Result<Prover<'a>> {
        let copy = project.copy_with_or_without_git()?;
        copy.fill(Version::WorkingTree)?;
        let unstable = results
            .finished()
            .filter(|scenario| scenario.unstable.is_some());
        Ok(Prover {
            project,
            args,
            selection,
            copy,
            unstable: unstable.map(|scenario| scenario.name.as_str()).collect(),
        })
    }

    /// `candidates` are tried in order.
    pub fn prove<'c>(&self, candidates: &'c [Candidate]) -> Result<Vec<Proof<'c>>> {
        let candidates = Vec::from_iter(
            candidates
                .iter()
                .filter(|candidate| self.path_of(&candidate.patch.at.file).is_some()),
        );
        terminal::status("Measuring", "a copy with no change");
        let start = self
            .count(&candidates, &[])?
            .context("the project does not build in a copy")?;
        let proofs = self.try_each(&candidates, &start, |_| Ok(true))?;
        let kept = Vec::from_iter(proofs.iter().map(|proof| proof.candidate));
        if kept.is_empty() {
            return Ok(proofs);
        }
        terminal::status("Testing", "the changes together");
        let together = self.test(&candidates, &kept, PATIENCE)?;
        if together.is_some_and(|run| run.has_passed) {
            return Ok(proofs);
        }
        let started = Instant::now();
        let before = self
            .test(&candidates, &[], Duration::MAX)?
            .context("`cargo test` does not build in a copy, so no change can be proved")?;
        let patience = PATIENCE + 2 * started.elapsed();
        let passes = |tried: &[&Candidate]| {
            let run = self.test(&candidates, tried, patience)?;
            Ok(run.is_some_and(|run| run.is_no_worse_than(&before)))
        };
        if passes(&kept)? {
            return Ok(proofs);
        }
        terminal::status("Testing", "each change, since a test failed");
        self.try_each(&kept, &start, passes)
    }

    fn try_each<'c>(
        &self,
        candidates: &[&'c Candidate],
        start: &Counts,
        passes: impl Fn(&[&Candidate]) -> Result<bool>,
    ) -> Result<Vec<Proof<'c>>> {
        let mut proofs: Vec<Proof<'c>> = Vec::new();
        let mut counts = start.clone();
        let mut tries = 0;
        for &candidate in candidates {
            if tries == MOST_TRIES || proofs.iter().any(|proof| clash(proof.candidate, candidate)) {
                continue;
            }
            tries += 1;
            let tried = Vec::from_iter(
                proofs
                    .iter()
                    .map(|proof| proof.candidate)
                    .chain([candidate]),
            );
            let what = format!("{} at {}", candidate.patch.kind.name(), candidate.patch.at);
            let Some(after) = self.count(candidates, &tried)? else {
                terminal::status("Dropped", format_args!("{what}: it does not compile"));
                continue;
            };
            match self.saving(&counts, &after) {
                Ok(_) if !passes(&tried)? => {
                    terminal::status("Dropped", format_args!("{what}: a test fails"))
                }
                Ok((allocs, bytes)) => {
                    terminal::status("Kept", what);
                    proofs.push(Proof {
                        candidate,
                        allocs,
                        bytes,
                    });
                    counts = after;
                }
                Err(why) => terminal::status("Dropped", format_args!("{what}: {why}")),
            }
        }
        Ok(proofs)
    }

    /// The allocations and bytes saved, or why the change is no gain.
    fn saving(&self, before: &Counts, after: &Counts) -> Result<(f64, f64), &'static str> {
        let (mut allocs, mut bytes) = (0.0, 0.0);
        for (name, before) in before {
            let after = after.get(name).ok_or("a scenario fails")?;
            if self.unstable.contains(name.as_str()) {
                continue;
            }
            // A small buffer that now lives longer is no cause to refuse a change.
            let most = |figure: f64| figure * (1.0 + PERCENT_FOR_TESTS / 100.0) + 1024.0;
            if after.peak_bytes > most(before.peak_bytes) || after.bytes > most(before.bytes) {
                return Err("a scenario takes more memory");
            }
            if after.allocs > before.allocs {
                return Err("a scenario allocates more");
            }
            allocs += before.allocs - after.allocs;
            bytes += before.bytes - after.bytes;
        }
        if allocs < 1.0 {
            return Err("it saves nothing");
        }
        Ok((f64::round(allocs), f64::round(bytes)))
    }

    /// `None` where writing to it would reach beyond the copy, as through a link.
    fn path_of(&self, name: &str) -> Option<PathBuf> {
        let path = self
            .copy
            .path_of(&self.project.source_root.join(name))?
            .canonicalize()
            .ok()?;
        self.copy.holds(&path).then_some(path)
    }

    /// The copy, with `tried` and none other of `all`.
    fn with(&self, all: &[&Candidate], tried: &[&Candidate]) -> Result<Project> {
        let edited = edited(tried.iter().copied());
        let sources = all
            .iter()
            .map(|candidate| (candidate.patch.at.file.as_str(), &*candidate.source));
        for (name, source) in BTreeMap::from_iter(sources) {
            let text = edited.get(name).map_or(source, |(_, after)| after);
            std::fs::write(
                self.path_of(name)
                    .context("a file has gone from the copy")?,
                text,
            )?;
        }
        let mut project = self.project.in_copy(&self.copy)?;
        project.is_quiet = true;
        Ok(project)
    }

    /// `None` if it does not compile.
    fn count(&self, all: &[&Candidate], tried: &[&Candidate]) -> Result<Option<Counts>> {
        let results = match measure::figures(&self.with(all, tried)?, self.args, self.selection) {
            Err(error) if error.is::<BuildFailure>() => return Ok(None),
            measured => measured?,
        };
        Ok(Some(
            results
                .finished()
                .map(|scenario| (scenario.name.clone(), scenario.per_call))
                .collect(),
        ))
    }

    /// `None` if they do not compile, or do not end.
    fn test(
        &self,
        all: &[&Candidate],
        tried: &[&Candidate],
        patience: Duration,
    ) -> Result<Option<TestRun>> {
        let files = all
            .iter()
            .filter_map(|candidate| self.path_of(&candidate.patch.at.file));
        self.with(all, tried)?
            .test(&Vec::from_iter(files), patience)
    }
}

/// Each of two changes to one call was made as if the other were not.
fn clash(a: &Candidate, b: &Candidate) -> bool {
    let overlaps = |edit| {
        b.patch
            .edits
            .iter()
            .any(|other| boxscore_advice::overlap(edit, other))
    };
    a.patch.at.file == b.patch.at.file && a.patch.edits.iter().any(overlaps)
}

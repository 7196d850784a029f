//! Builds the binaries that hold tests or benchmarks, and runs their cases on all cores.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, ensure};
use boxscore_format::results::{FORMAT, Results, ScenarioResult, Selection, Source};
use rayon::prelude::*;

use super::cases::Cases;
use super::figures::Detail;
use super::harness::Harness;
use super::targets::{self, suite_name};
use crate::args::Suites;
use crate::cargo::{Executable, Flavour, Project, Verb};
use crate::program::Binary;
use crate::terminal::{self, Progress};

/// One build of a project's tests or benchmarks.
pub struct Binaries<'a> {
    project: &'a Project,
    args: &'a Suites,
    selection: &'a Selection,
    /// If it is given, no other scenario runs.
    only: Option<&'a BTreeSet<String>>,
    /// Finding no case is no error.
    may_be_empty: bool,
    pub all: Vec<Executable>,
}

/// A test or a benchmark that is ready to run.
pub struct Case<'a> {
    /// The scenario's.
    pub name: String,
    suite: &'a str,
    /// Its harness's name for it.
    own_name: &'a str,
    cases: &'a Cases<'a>,
}

/// What one binary holds.
struct Listing<'a> {
    binary: &'a Executable,
    suite: String,
    /// `None` if boxscore cannot run its cases.
    cases: Option<(Harness<'a>, Vec<String>)>,
}

impl Case<'_> {
    /// Runs it once.
    pub fn run(&self, detail: Detail) -> Result<ScenarioResult> {
        Ok(ScenarioResult {
            name: self.name.clone(),
            suite: self.suite.into(),
            ..self.cases.run(self.own_name, detail)?
        })
    }
}

fn verb(source: Source) -> Verb {
    if source == Source::Tests {
        Verb::Test
    } else {
        Verb::Bench
    }
}

impl<'a> Binaries<'a> {
    /// Builds all that `selection` may take, or else what the scenarios `only` need.
    pub fn build(
        project: &'a Project,
        args: &'a Suites,
        selection: &'a Selection,
        only: Option<&'a BTreeSet<String>>,
    ) -> Result<Binaries<'a>> {
        let flags = match only {
            Some(scenarios) => targets::holding(project, scenarios)?,
            None => targets::asked_for(project, args, selection.source)?,
        };
        let all = match flags {
            Some(flags) => project.build(verb(selection.source), &flags, Flavour::Recorded)?,
            None => Vec::new(),
        };
        Ok(Binaries {
            project,
            args,
            selection,
            only,
            may_be_empty: only.is_some(),
            all,
        })
    }

    /// An earlier revision may have had no case at all.
    pub fn or_none(self) -> Binaries<'a> {
        Binaries {
            may_be_empty: true,
            ..self
        }
    }

    /// Has `measure` make a scenario of each case.
    pub fn measure(
        &self,
        measure: impl Fn(&Case<'_>) -> Result<ScenarioResult> + Sync,
    ) -> Result<Results> {
        let jobs = self.args.cargo.jobs.map_or(0, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?;
        let list = |binary| self.list(binary).with_context(|| cannot_run(binary));
        let mut listings: Vec<_> =
            pool.install(|| self.all.par_iter().map(list).collect::<Result<_>>())?;

        let mut selection = self.selection.clone();
        selection.left_out = targets::left_out(self.project, &self.all);
        let (mut listed, mut total) = (0, 0);
        for Listing {
            binary,
            suite,
            cases,
        } in &mut listings
        {
            if let Some((_, names)) = cases {
                listed += names.len();
                names.retain(|name| self.takes(&format!("{suite}/{name}")));
                total += names.len();
            } else if binary.target.is_test()
                || binary.target.is_bench()
                || !binary.compilation()?.has_libtest()
            {
                terminal::status("Skipped", format_args!("{suite}: {}", self.why_skipped()));
                selection.skipped_targets.push(suite.clone());
            }
        }
        ensure!(
            listed > 0 || self.may_be_empty,
            "{}. Choose other packages with -p or --workspace, or turn on their features",
            self.none_found()
        );

        let progress = Progress::new();
        let done = AtomicUsize::new(0);
        let measure = |case: &Case<'_>| {
            progress.show(&format!("{} of {total}: {}", done.load(Relaxed), case.name));
            let scenario = measure(case);
            done.fetch_add(1, Relaxed);
            scenario
        };
        let run = |listing: &Listing<'_>| {
            self.run(listing, &measure)
                .with_context(|| cannot_run(listing.binary))
        };
        let parts: Vec<_> = pool.install(|| {
            listings
                .par_iter()
                .with_max_len(1)
                .map(run)
                .collect::<Result<_>>()
        })?;
        let default_profile = verb(selection.source).default_profile();
        Ok(Results {
            format: FORMAT,
            build: self
                .project
                .describe(self.project.toolchain()?, default_profile),
            selection,
            scenarios: parts.into_iter().flatten().collect(),
            ..Results::default()
        })
    }

    fn takes(&self, name: &str) -> bool {
        self.selection.takes(name) && self.only.is_none_or(|only| only.contains(name))
    }

    fn why_skipped(&self) -> &'static str {
        match self.selection.source {
            Source::Tests => "its harness does not list its cases when it is given `--list`",
            _ => "its harness is neither criterion nor divan",
        }
    }

    fn none_found(&self) -> &'static str {
        match self.selection.source {
            Source::Tests => "found no test",
            _ => "found no criterion or divan benchmark",
        }
    }

    fn list<'b>(&self, binary: &'b Executable) -> Result<Listing<'b>> {
        let file = Binary::open(&binary.path)?;
        let mut cases = None;
        if let Some(harness) = Harness::of(binary, &file, self.selection.source)? {
            let names = harness.list(binary, self.args.timeout)?;
            cases = names.map(|names| (harness, names));
        }
        let suite = suite_name(&binary.package, &binary.target);
        Ok(Listing {
            binary,
            suite,
            cases,
        })
    }

    fn run(
        &self,
        listing: &Listing<'_>,
        measure: &(impl Fn(&Case<'_>) -> Result<ScenarioResult> + Sync),
    ) -> Result<Vec<ScenarioResult>> {
        let Some((harness, names)) = listing
            .cases
            .as_ref()
            .filter(|(_, names)| !names.is_empty())
        else {
            return Ok(Vec::new());
        };
        let suite = &listing.suite;
        let cases = Cases::of(listing.binary, *harness, self.args, self.project)?;
        let run = |own_name: &String| {
            measure(&Case {
                name: format!("{suite}/{own_name}"),
                suite,
                own_name,
                cases: &cases,
            })
        };
        names.par_iter().with_max_len(1).map(run).collect()
    }
}

fn cannot_run(binary: &Executable) -> String {
    format!("cannot run {}", suite_name(&binary.package, &binary.target))
}

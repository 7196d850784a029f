//! Builds the binaries that hold tests or benchmarks, and lists their cases.

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Executable, Flavour, Project, Verb};
use boxscore_format::results::{FORMAT, Results, Selection, Source};
use boxscore_host::terminal;
use boxscore_judge::{Lines, Measurement, Names};
use boxscore_watcher::{Binary, preload};
use rayon::prelude::*;

use super::cases::Cases;
use super::harness::{Harness, Kind};
use super::listing::Listing;
use super::plan::Plan;
use super::rounds::Rounds;
use super::targets::{self, suite_name};
use crate::Settings;

/// One build of a project's tests or benchmarks.
pub struct Binaries<'a> {
    /// The project that was built.
    pub project: &'a Project,
    /// How its cases are to be run.
    pub args: &'a Settings,
    /// The cases that the user has asked for.
    pub selection: &'a Selection,
    /// If it is given, no other scenario runs.
    pub only: Option<&'a Names>,
    /// The binaries that cargo would run.
    pub all: Vec<Executable>,
}

/// What a binary holds.
enum Content<'a> {
    Cases(Box<Listing<'a>>),
    NoCases,
    /// boxscore cannot run its cases.
    UnknownHarness,
}

pub(super) fn verb(source: Source) -> Verb {
    if source == Source::Tests {
        Verb::Test
    } else {
        Verb::Bench
    }
}

impl Binaries<'_> {
    /// Builds all that `selection` may take, or else what the scenarios `only` need.
    pub fn build(
        project: &Project,
        args: &Settings,
        selection: &Selection,
        only: Option<&Names>,
    ) -> Result<Vec<Executable>> {
        if selection.source == Source::Benches && !project.is_of_commit {
            targets::ensure_own_harness(project)?;
        }
        let flags = match only {
            Some(scenarios) => targets::holding(project, scenarios)?,
            None => targets::asked_for(project, args, selection.source)?,
        };
        flags.map_or(Ok(Vec::new()), |flags| {
            project.build(verb(selection.source), &flags, Flavour::Recorded)
        })
    }

    /// Makes a scenario of each case. If the plan has a folder for coverage, this also says which
    /// lines of `files` have run.
    pub fn measure(&self, plan: &Plan<'_>, files: &[&str]) -> Result<Measurement> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs())
            .build()?;
        let is_alone = plan.is_alone;
        let list = |binary| self.list(binary, is_alone);
        let contents: Vec<_> = pool.install(|| {
            self.all
                .par_iter()
                .with_max_len(1)
                .map(list)
                .collect::<Result<_>>()
        })?;

        let mut selection = self.selection.clone();
        selection.left_out = targets::left_out(self.project, &self.all);
        let mut listings = Vec::new();
        for (binary, content) in self.all.iter().zip(contents) {
            let target = &binary.target;
            match content {
                Content::Cases(listing) => listings.push(*listing),
                Content::UnknownHarness
                    if target.is_test()
                        || target.is_bench()
                        || !binary.compilation()?.has_libtest() =>
                {
                    selection
                        .skipped_targets
                        .push(suite_name(&binary.package, target));
                }
                _ => {}
            }
        }
        // A verdict names them itself, and an earlier revision may have had no case at all.
        for suite in selection
            .skipped_targets
            .iter()
            .filter(|_| plan.product.is_none() || listings.is_empty())
        {
            terminal::status("Skipped", format_args!("{suite}: {}", self.why_skipped()));
        }
        ensure!(
            !listings.is_empty() || self.only.is_some() || self.project.is_of_commit,
            "{}. Choose other packages with -p or --workspace, or turn on their features",
            self.none_found()
        );

        let (asked, only) = (self.selection, self.only);
        let rounds = Rounds {
            listings: &listings,
            plan,
            pool: &pool,
            is_skipped: &|name| asked.skips.iter().any(|skip| name.contains(skip)),
        };
        let scenarios =
            rounds.run(&|name| asked.takes(name) && only.is_none_or(|only| only.contains(name)))?;
        let lines = plan
            .coverage
            .filter(|_| self.all.iter().all(Executable::shows_coverage))
            .and_then(|folder| {
                let parts: Option<Vec<_>> = listings
                    .par_iter()
                    .map(|listing| listing.cases.reading.lines(folder, files))
                    .collect();
                let mut lines = Lines::default();
                parts?.iter().for_each(|part| lines.add(part));
                Some(lines)
            });
        let default_profile = verb(selection.source).default_profile();
        let results = Results {
            format: FORMAT,
            build: self
                .project
                .describe(self.project.toolchain()?, default_profile),
            selection,
            scenarios,
            ..Results::default()
        };
        Ok(Measurement { results, lines })
    }

    /// How many processes may run at once. 0 stands for one on each core.
    fn jobs(&self) -> usize {
        let for_tests = self
            .all
            .iter()
            .find_map(|binary| binary.variable("RUST_TEST_THREADS")?.to_str()?.parse().ok());
        self.args
            .cargo
            .jobs
            .map(usize::from)
            .into_iter()
            .chain(for_tests)
            .min()
            .unwrap_or(0)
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

    fn list<'b>(&'b self, binary: &'b Executable, is_alone: bool) -> Result<Content<'b>> {
        let suite = suite_name(&binary.package, &binary.target);
        let list = || {
            let file = Binary::open(&binary.path)?;
            let Some(harness) = Harness::of(binary, &file, self.selection.source)? else {
                return Ok(Content::UnknownHarness);
            };
            // The recorder hears announcements only where it can redirect glibc's `write`.
            let can_share = !is_alone
                && matches!(harness.kind, Kind::Libtest | Kind::Mimic)
                && preload::suits(binary, &file);
            let names = match harness.list(binary, self.args.timeout_of_call())? {
                None => return Ok(Content::UnknownHarness),
                Some(names) if names.is_empty() => return Ok(Content::NoCases),
                Some(names) => names,
            };
            anyhow::Ok(Content::Cases(Box::new(Listing {
                suite: suite.clone(),
                cases: Cases::of(binary, harness, self.args, self.project)?,
                names,
                can_share,
            })))
        };
        list().with_context(|| format!("cannot run {suite}"))
    }
}

//! Builds the binaries that hold tests or benchmarks, and measures their cases.

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Executable, Flavour, Project, Verb};
use boxscore_format::results::{FORMAT, Results, Source};
use boxscore_host::terminal;
use boxscore_judge::{Lines, Measurement, Names};
use rayon::prelude::*;

use super::cases::Cases;
use super::plan::Plan;
use super::{rounds, targets};
use crate::Settings;

pub(super) fn verb(source: Source) -> Verb {
    match source {
        Source::Tests => Verb::Test,
        _ => Verb::Bench,
    }
}

/// Builds the test or benchmark binaries that `args` ask for. If `only` is given, it builds just
/// those that hold the scenarios named there.
pub fn build(
    project: &Project,
    args: &Settings,
    source: Source,
    only: Option<&Names>,
) -> Result<Vec<Executable>> {
    if source == Source::Benches && !project.is_of_commit {
        targets::ensure_own_harness(project)?;
    }
    let flags = match only {
        Some(scenarios) => targets::holding(project, scenarios)?,
        None => targets::asked_for(project, args, source)?,
    };
    match flags {
        Some(flags) => project.build(verb(source), &flags, Flavour::Recorded),
        None => Ok(Vec::new()),
    }
}

/// Makes a scenario of each case in `binaries`. If the plan has a folder for coverage, this also
/// says which lines of `files` have run.
pub fn measure(binaries: &[Executable], plan: &Plan<'_>, files: &[&str]) -> Result<Measurement> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs(binaries, plan.args));
    let pool = pool.build()?;
    let (listed, skipped) = pool.install(|| list(binaries, plan))?;
    let scenarios = pool.install(|| rounds::run(&listed, plan))?;

    let mut lines = None;
    if let Some(folder) = plan.coverage
        && binaries.iter().all(Executable::shows_coverage)
    {
        let of_binary = |cases: &Cases<'_>| cases.reading.lines(folder, files);
        let parts: Option<Vec<_>> = listed.par_iter().map(of_binary).collect();
        lines = parts.map(|parts| {
            let mut all = Lines::default();
            parts.iter().for_each(|part| all.add(part));
            all
        });
    }
    let (project, mut selection) = (plan.project, plan.selection.clone());
    selection.left_out = targets::left_out(project, binaries);
    selection.skipped_targets.extend(skipped);
    let profile = verb(selection.source).default_profile();
    let results = Results {
        format: FORMAT,
        build: project.describe(project.toolchain()?, profile),
        selection,
        scenarios,
        ..Results::default()
    };
    Ok(Measurement { results, lines })
}

/// How many processes may run at once, by `--jobs` and `RUST_TEST_THREADS`. 0 means one per core.
fn jobs(binaries: &[Executable], args: &Settings) -> usize {
    let threads =
        |binary: &Executable| binary.variable("RUST_TEST_THREADS")?.to_str()?.parse().ok();
    let for_tests = binaries.iter().find_map(threads);
    let limits = [args.cargo.jobs.map(usize::from), for_tests];
    limits.into_iter().flatten().min().unwrap_or(0)
}

/// The cases of each binary that has any, and the names of the targets whose harness is unknown.
fn list<'a>(binaries: &'a [Executable], plan: &Plan<'a>) -> Result<(Vec<Cases<'a>>, Vec<String>)> {
    let list = |binary: &'a Executable| {
        let context = || format!("cannot run {}", targets::suite_of(binary));
        Cases::of(binary, plan).with_context(context)
    };
    let found: Result<Vec<_>> = binaries.par_iter().with_max_len(1).map(list).collect();
    let (mut listed, mut skipped) = (Vec::new(), Vec::new());
    for (binary, cases) in binaries.iter().zip(found?) {
        // `cargo bench` also runs the unit tests of each library and program. Nobody expects
        // benchmarks there, so those binaries are not reported as skipped.
        let is_own_target = binary.target.is_test() || binary.target.is_bench();
        if let Some(cases) = cases {
            listed.extend((!cases.names.is_empty()).then_some(cases));
        } else if is_own_target || !binary.compilation()?.has_libtest() {
            skipped.push(targets::suite_of(binary));
        }
    }

    let (kind, why_skipped) = match plan.selection.source {
        Source::Tests => ("test", "does not list its cases when it is given `--list`"),
        _ => (
            "criterion or divan benchmark",
            "is neither criterion nor divan",
        ),
    };
    // In a check, which is when `plan.product` is set, the verdict names the skipped targets. So a
    // check prints them here only if no case was found at all.
    if plan.product.is_none() || listed.is_empty() {
        for suite in &skipped {
            terminal::status("Skipped", format!("{suite}: its harness {why_skipped}"));
        }
    }
    // An earlier revision may have had no case at all.
    ensure!(
        !listed.is_empty() || plan.only.is_some() || plan.project.is_of_commit,
        "found no {kind}. Choose other packages with -p or --workspace, or turn on their features"
    );
    Ok((listed, skipped))
}

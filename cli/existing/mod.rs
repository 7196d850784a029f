//! Makes scenarios of a project's existing tests, or of its criterion and divan benchmarks.

mod cases;
mod harness;
mod process;

use anyhow::{Context, Result, ensure};
use boxscore_format::results::{FORMAT, Results, ScenarioResult, Selection, Source};
use cargo_metadata::Target;

use crate::args::Suites;
use crate::cargo::{Executable, Flavour, Project, Verb};
use crate::program::{Binary, preload};
use crate::terminal::{self, Progress};
use cases::Cases;

/// Builds once, and runs each case that `selection` takes. The results have their sites.
pub fn measure(project: &Project, args: &Suites, mut selection: Selection) -> Result<Results> {
    ensure!(
        preload::is_available(),
        "--tests and --benches need Linux with glibc. Here, write a suite: see `cargo boxscore init`"
    );
    let (verb, flags, none_found) = if selection.source == Source::Tests {
        (Verb::Test, vec!["--tests".into()], "found no test")
    } else {
        let named = args.bench.iter().map(|name| format!("--bench={name}"));
        let none_found = "found no criterion or divan benchmark";
        (Verb::Bench, named.collect(), none_found)
    };
    let binaries = project.build(verb, &flags, Flavour::Unmerged)?;
    selection.left_out = left_out(project, &binaries);

    let mut scenarios = Vec::new();
    let mut listed = 0;
    for binary in &binaries {
        let suite = suite_name(&binary.package, &binary.target);
        let file = Binary::open(&binary.path)?;
        let Some(harness) = harness::of(&file, selection.source) else {
            if binary.target.is_test() || binary.target.is_bench() {
                terminal::status("Skipped", format_args!("{suite}: another harness runs it"));
            }
            continue;
        };
        file.check_preloadable()?;
        file.check_allocator()?;
        let cannot_run = || format!("cannot run {suite}");
        let mut names = harness::list(harness, binary, args).with_context(cannot_run)?;
        listed += names.len();
        let full_name = |name: &str| format!("{suite}/{name}");
        names.retain(|name| selection.takes(&full_name(name)));
        if names.is_empty() {
            continue;
        }

        terminal::status("Counting", &suite);
        let mut cases = Cases::of(binary, harness, args, project).with_context(cannot_run)?;
        let progress = Progress::new();
        for name in names {
            progress.show(&name);
            let scenario = boxscore_runner::repeated(|| cases.run(&name));
            scenarios.push(ScenarioResult {
                name: full_name(&name),
                suite: suite.clone(),
                ..scenario.with_context(cannot_run)?
            });
        }
    }
    ensure!(
        listed > 0,
        "{none_found}. Choose other packages with -p or --workspace, or turn on their features"
    );
    Ok(Results {
        format: FORMAT,
        build: project.describe(project.toolchain()?, verb.default_profile()),
        selection,
        scenarios,
        ..Results::default()
    })
}

/// A package's library, its program and a test of it may all have one name.
fn suite_name(package: &str, target: &Target) -> String {
    let name = &target.name;
    if target.is_test() || target.is_bench() {
        format!("{package}/{name}")
    } else if target.is_bin() {
        format!("{package}/bin:{name}")
    } else if target.is_example() {
        format!("{package}/example:{name}")
    } else {
        format!("{package}/lib:{name}")
    }
}

/// The workspace's targets that cargo did not run.
fn left_out(project: &Project, binaries: &[Executable]) -> Vec<String> {
    let mut names = Vec::new();
    for package in project.members() {
        for target in &package.targets {
            names.push(suite_name(&package.name, target));
        }
    }
    let was_run = |name: &String| {
        let mut run = binaries.iter();
        run.any(|binary| suite_name(&binary.package, &binary.target) == *name)
    };
    names.retain(|name| !was_run(name));
    names
}

//! Chooses the Cargo targets that hold tests or benchmarks, and names their scenarios.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use boxscore_builder::{Executable, Project};
use boxscore_format::results::Source;
use boxscore_format::text::one_line;
use cargo_metadata::{Package, Target, TargetKind};

use crate::Settings;

/// The word for a target's kind in cargo's flags, as in `--bin`.
fn kind_of(target: &Target) -> &'static str {
    match target.kind.first() {
        Some(TargetKind::Test) => "test",
        Some(TargetKind::Bench) => "bench",
        Some(TargetKind::Bin) => "bin",
        Some(TargetKind::Example) => "example",
        _ => "lib",
    }
}

fn flag_of(target: &Target) -> String {
    match kind_of(target) {
        "lib" => "--lib".into(),
        kind => format!("--{kind}={}", target.name),
    }
}

/// A target's name in results, such as `app/smoke` or `app/lib:app`. A library, a program and a
/// test may share one name, so every target but a test or a bench is given with its kind.
fn suite_name(package: &str, target: &Target) -> String {
    match kind_of(target) {
        "test" | "bench" => format!("{package}/{}", target.name),
        kind => format!("{package}/{kind}:{}", target.name),
    }
}

pub(super) fn suite_of(binary: &Executable) -> String {
    suite_name(&binary.package, &binary.target)
}

/// The scenario's name for the case that the harness calls `own_name`. That name may have control
/// characters, which a scenario's name may not.
pub(super) fn scenario_name(binary: &Executable, own_name: &str) -> String {
    format!("{}/{}", suite_of(binary), one_line(own_name))
}

/// Each target of `packages`, with its name in results, such as `app/lib:app`.
fn named(packages: Vec<&Package>) -> impl Iterator<Item = (String, &Target)> {
    packages.into_iter().flat_map(|package| {
        let targets = package.targets.iter();
        targets.map(|target| (suite_name(&package.name, target), target))
    })
}

/// Cargo's flags for the targets that the command line asks for. `None` if the project is another
/// revision than the working tree, and has none of those targets.
pub(super) fn asked_for(
    project: &Project,
    args: &Settings,
    source: Source,
) -> Result<Option<Vec<String>>> {
    let mut flags = Vec::from_iter(args.lib.then(|| "--lib".to_owned()));
    let kinds = ["bin", "test", "bench"].into_iter();
    for (kind, names) in kinds.zip([&args.bin, &args.test, &args.bench]) {
        flags.extend(names.iter().map(|name| format!("--{kind}={name}")));
    }
    if flags.is_empty() {
        flags.extend((source == Source::Tests).then(|| "--tests".into()));
        return Ok(Some(flags));
    }
    if project.is_of_commit {
        let targets = named(project.selected()?);
        let existing = BTreeSet::from_iter(targets.map(|(_, target)| flag_of(target)));
        flags.retain(|flag| existing.contains(flag) || flag.contains(['*', '?', '[']));
    }
    Ok(Some(flags).filter(|flags| !flags.is_empty()))
}

/// Fails unless a chosen package's manifest mentions `harness`. criterion and divan both need
/// `harness = false`, so this saves waiting for a build that could find no benchmark.
pub(super) fn ensure_own_harness(project: &Project) -> Result<()> {
    let names_harness = |package: &&Package| {
        let manifest = std::fs::read_to_string(&package.manifest_path);
        manifest.is_ok_and(|text| text.contains("harness"))
    };
    ensure!(
        project.selected()?.iter().any(names_harness),
        "found no criterion or divan benchmark, since no target has `harness = false`. libtest's \
        own `#[bench]` cannot be counted. Choose other packages with -p or --workspace, or use --tests"
    );
    Ok(())
}

/// Cargo's flags for the targets that hold `scenarios`, and as few others as cargo allows. `None`
/// if the project has none of those targets.
pub(super) fn holding(
    project: &Project,
    scenarios: &BTreeSet<String>,
) -> Result<Option<Vec<String>>> {
    let mut flags = BTreeSet::new();
    for (suite, target) in named(project.selected()?) {
        let start = suite + "/";
        let next = scenarios.range(start.clone()..).next();
        if next.is_some_and(|name| name.starts_with(&start)) && !target.is_custom_build() {
            flags.insert(flag_of(target));
        }
    }
    Ok((!flags.is_empty()).then(|| Vec::from_iter(flags)))
}

/// The names of the workspace's targets that have no binary among `binaries`.
pub(super) fn left_out(project: &Project, binaries: &[Executable]) -> Vec<String> {
    let run = BTreeSet::from_iter(binaries.iter().map(suite_of));
    let all = named(project.members()).map(|(suite, _)| suite);
    all.filter(|suite| !run.contains(suite)).collect()
}

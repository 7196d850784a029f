//! Which of a project's targets have cases, and what scenarios call them.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use boxscore_builder::{Executable, Project};
use boxscore_format::results::Source;
use cargo_metadata::{Package, Target};

use crate::Settings;

/// A package's library, its program and a test of it may all have one name.
pub fn suite_name(package: &str, target: &Target) -> String {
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

/// Cargo's flags for the targets that the command line asks for. `None` if they are all missing
/// from a revision, since they were added later.
pub(super) fn asked_for(
    project: &Project,
    args: &Settings,
    source: Source,
) -> Result<Option<Vec<String>>> {
    let mut flags = Vec::from_iter(args.lib.then(|| "--lib".to_owned()));
    for (flag, names) in [
        ("bin", &args.bin),
        ("test", &args.test),
        ("bench", &args.bench),
    ] {
        flags.extend(names.iter().map(|name| format!("--{flag}={name}")));
    }
    if flags.is_empty() {
        flags.extend((source == Source::Tests).then(|| "--tests".into()));
        return Ok(Some(flags));
    }
    if project.is_of_commit {
        let packages = project.selected()?;
        let existing = BTreeSet::from_iter(
            packages
                .iter()
                .flat_map(|package| &package.targets)
                .map(flag_of),
        );
        flags.retain(|flag| existing.contains(flag) || flag.contains(['*', '?', '[']));
    }
    Ok(Some(flags).filter(|flags| !flags.is_empty()))
}

/// criterion and divan both need `harness = false`, so without it no build is worth waiting for.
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

/// Cargo's flags for the targets that these scenarios would be in, and as few others as cargo allows.
pub(super) fn holding(
    project: &Project,
    scenarios: &BTreeSet<String>,
) -> Result<Option<Vec<String>>> {
    let mut flags = BTreeSet::new();
    for package in project.selected()? {
        for target in package
            .targets
            .iter()
            .filter(|target| !target.is_custom_build())
        {
            let start = suite_name(&package.name, target) + "/";
            let next = scenarios.range(start.clone()..).next();
            if next.is_some_and(|name| name.starts_with(&start)) {
                flags.insert(flag_of(target));
            }
        }
    }
    Ok((!flags.is_empty()).then(|| Vec::from_iter(flags)))
}

fn flag_of(target: &Target) -> String {
    let kinds = [
        ("test", target.is_test()),
        ("bench", target.is_bench()),
        ("bin", target.is_bin()),
        ("example", target.is_example()),
    ];
    match kinds.into_iter().find(|&(_, is_it)| is_it) {
        Some((kind, _)) => format!("--{kind}={}", target.name),
        None => "--lib".into(),
    }
}

/// The workspace's targets that cargo did not run.
pub(super) fn left_out(project: &Project, binaries: &[Executable]) -> Vec<String> {
    let run = binaries
        .iter()
        .map(|binary| suite_name(&binary.package, &binary.target));
    let run = BTreeSet::from_iter(run);
    let mut names = Vec::new();
    for package in project.members() {
        names.extend(
            package
                .targets
                .iter()
                .map(|target| suite_name(&package.name, target)),
        );
    }
    names.retain(|name| !run.contains(name));
    names
}

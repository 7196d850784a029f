//! Finds the bench targets that are suites, by looking inside them and without running any.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use boxscore::results::FORMAT;
use boxscore::runner::MARKER;
use cargo_metadata::{Package, Target, TargetKind};

use super::{Executable, Flavour, Project};

const NO_SUITE: &str = "found no suite: no bench target here uses `boxscore::main!` or `boxscore::criterion`, with `harness = false`. \
Run `cargo boxscore init` to add one, or choose other packages with -p or --workspace";

pub struct Suite {
    /// `package/bench`
    pub name: String,
    pub ordinary: Executable,
    pub unmerged: Executable,
}

/// Builds the selected suites both ways. Also returns what the selection left out.
pub fn build(project: &Project, benches: &[String]) -> Result<(Vec<Suite>, Vec<String>)> {
    let selected = project.selected()?;
    let unselected = project.metadata.workspace_packages().into_iter().filter(|package| !selected.contains(package));
    let mut left_out: Vec<_> = unselected.map(|package| format!("{}/", package.name)).collect();
    let mut candidates = BTreeSet::from_iter(benches.iter().map(String::as_str));
    for package in selected {
        for bench in package.targets.iter().filter(|target| target.is_bench()) {
            if !can_build(project, package, bench) || !(benches.is_empty() || benches.contains(&bench.name)) {
                left_out.push(format!("{}/{}", package.name, bench.name));
            } else if may_be_suite(package, bench) {
                candidates.insert(&bench.name);
            }
        }
    }
    ensure!(!candidates.is_empty(), NO_SUITE);

    let mut ordinary = Vec::new();
    for binary in project.build(Flavour::Ordinary, &TargetKind::Bench, &Vec::from_iter(candidates))? {
        ordinary.extend(is_suite(&binary)?.then_some(binary));
    }
    ensure!(!ordinary.is_empty(), NO_SUITE);
    ordinary.sort_by_key(name);
    let names: Vec<_> = ordinary.iter().map(|binary| binary.target.as_str()).collect();
    let mut unmerged = project.build(Flavour::Unmerged, &TargetKind::Bench, &names)?;
    let suites = ordinary.into_iter().map(|ordinary| {
        let twin =
            unmerged.iter().position(|twin| name(twin) == name(&ordinary)).context("cargo built a suite only once")?;
        Ok(Suite { name: name(&ordinary), ordinary, unmerged: unmerged.swap_remove(twin) })
    });
    Ok((suites.collect::<Result<_>>()?, left_out))
}

fn name(binary: &Executable) -> String {
    format!("{}/{}", binary.package, binary.target)
}

fn may_be_suite(package: &Package, bench: &Target) -> bool {
    let skipped = package.metadata["boxscore"]["skip"]
        .as_array()
        .is_some_and(|names| names.contains(&bench.name.as_str().into()));
    !skipped && package.dependencies.iter().any(|dependency| dependency.name == "boxscore")
}

fn can_build(project: &Project, package: &Package, bench: &Target) -> bool {
    let enabled = enabled_features(project, package);
    project.args.all_features || bench.required_features.iter().all(|feature| enabled.contains(feature.as_str()))
}

fn enabled_features<'a>(project: &'a Project, package: &'a Package) -> BTreeSet<&'a str> {
    let unqualified = |feature: &'a str| {
        feature.strip_prefix(package.name.as_str()).and_then(|rest| rest.strip_prefix('/')).unwrap_or(feature)
    };
    let mut pending: Vec<_> = project.features().into_iter().map(unqualified).collect();
    pending.extend((!project.args.no_default_features).then_some("default"));
    let mut enabled = BTreeSet::new();
    while let Some(feature) = pending.pop() {
        if enabled.insert(feature) {
            pending.extend(package.features.get(feature).into_iter().flatten().map(String::as_str));
        }
    }
    enabled
}

fn is_suite(binary: &Executable) -> Result<bool> {
    let (bytes, marker) = (std::fs::read(&binary.path)?, MARKER.concat());
    let version = |at: usize| {
        str::from_utf8(bytes[at + marker.len()..].split(|&byte| byte == b':').next()?).ok()?.parse::<u32>().ok()
    };
    match memchr::memmem::find_iter(&bytes, &marker).filter_map(version).max() {
        Some(format) if format > FORMAT => {
            bail!(
                "the suite {} has format {format}, and this cargo-boxscore reads format {FORMAT}. Install a newer cargo-boxscore",
                name(binary)
            )
        }
        format => Ok(format.is_some()),
    }
}

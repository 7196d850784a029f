//! Finds the suites among the binaries that `cargo bench` runs, without running any.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use boxscore_format::protocol::{MARKER, VERSION};
use cargo_metadata::{Package, Target};

use super::build::{Flavour, Verb};
use super::executable::Executable;
use super::project::Project;

const NO_SUITE: &str = "found no suite: no bench target here uses `boxscore::main!` or `boxscore::criterion`, \
    with `harness = false`. Run `cargo boxscore init` to add one, or choose other packages with -p or --workspace. \
    For existing tests or benchmarks, pass --tests or --benches";

/// The bench targets of a project that are boxscore's suites.
pub struct Suites {
    /// In the user's ordinary build.
    pub binaries: Vec<Executable>,
    /// The bench targets that exist and were not run, as `package/bench`.
    pub left_out: Vec<String>,
    /// The flags with which cargo builds them again, and as little else as it can.
    flags: Vec<String>,
}

impl Suites {
    /// `benches` are the names given to `--bench`.
    pub fn build(project: &Project, benches: &[String]) -> Result<Suites> {
        let members = project.metadata.workspace_packages();
        let selected = project.selected()?;
        let mut dependencies = members.iter().flat_map(|package| &package.dependencies);
        ensure!(
            dependencies.any(|dependency| dependency.name == "boxscore"),
            NO_SUITE
        );

        let flags = if benches.is_empty() {
            flags_without_skipped(&selected)?
        } else {
            bench_flags(benches)
        };
        let mut run = project.build(Verb::Bench, &flags, Flavour::Ordinary)?;
        if benches.is_empty() {
            run.retain(|binary| {
                !selected
                    .iter()
                    .any(|package| package.name == binary.package && skips(package, &binary.target))
            });
        }
        let was_run = |package: &Package, bench: &Target| {
            run.iter()
                .any(|binary| package.name == binary.package && binary.target == *bench)
        };
        let mut left_out = Vec::new();
        let mut refused_names = BTreeSet::new();
        for (package, bench) in
            bench_targets(&members).filter(|(package, bench)| !was_run(package, bench))
        {
            left_out.push(format!("{}/{}", package.name, bench.name));
            if selected.contains(&package) {
                refused_names.insert(&bench.name);
            }
        }

        let mut binaries = Vec::new();
        for binary in run {
            if is_suite(&binary)? {
                binaries.push(binary);
            }
        }
        ensure!(!binaries.is_empty(), NO_SUITE);
        // Cargo takes a name to mean every target that has it.
        let can_name = |binary: &Executable| {
            binary.target.is_bench() && !refused_names.contains(&binary.target.name)
        };
        let names = binaries.iter().map(|binary| &binary.target.name);
        let flags = if binaries.iter().all(can_name) {
            bench_flags(names)
        } else {
            flags
        };
        Ok(Suites {
            binaries,
            left_out,
            flags,
        })
    }

    /// The same suites, in the same order, in the build that names types.
    pub fn build_unmerged(&self, project: &Project) -> Result<Vec<Executable>> {
        let mut built = project.build(Verb::Bench, &self.flags, Flavour::Unmerged)?;
        let mut twins = Vec::new();
        for binary in &self.binaries {
            let index = built
                .iter()
                .position(|twin| twin.package == binary.package && twin.target == binary.target);
            twins.push(built.swap_remove(index.context("cargo built a suite only once")?));
        }
        Ok(twins)
    }
}

fn bench_flags<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let names = BTreeSet::from_iter(names);
    names.iter().map(|name| format!("--bench={name}")).collect()
}

fn bench_targets<'a>(packages: &[&'a Package]) -> impl Iterator<Item = (&'a Package, &'a Target)> {
    let all = packages
        .iter()
        .flat_map(|&package| package.targets.iter().map(move |target| (package, target)));
    all.filter(|(_, target)| target.is_bench())
}

fn skips(package: &Package, bench: &Target) -> bool {
    let names = package.metadata["boxscore"]["skip"].as_array();
    names.is_some_and(|names| names.contains(&bench.name.as_str().into()))
}

/// Cargo can only leave a bench out if all the others are named, and it refuses a
/// named one that lacks its features. Where that could happen, all are built.
fn flags_without_skipped(selected: &[&Package]) -> Result<Vec<String>> {
    let (skipped, wanted): (Vec<_>, Vec<_>) =
        bench_targets(selected).partition(|(package, bench)| skips(package, bench));
    if skipped.is_empty() {
        return Ok(Vec::new());
    }
    ensure!(!wanted.is_empty(), NO_SUITE);
    let names: BTreeSet<_> = wanted.iter().map(|(_, bench)| &bench.name).collect();
    let mut named = bench_targets(selected).filter(|(_, bench)| names.contains(&bench.name));
    if named.any(|(_, bench)| !bench.required_features.is_empty()) {
        return Ok(Vec::new());
    }
    Ok(bench_flags(names))
}

fn is_suite(binary: &Executable) -> Result<bool> {
    let bytes = std::fs::read(&binary.path)?;
    let marker = MARKER.concat();
    let version_at = |start: usize| {
        let digits = bytes[start + marker.len()..]
            .split(|&byte| byte == b':')
            .next()?;
        str::from_utf8(digits).ok()?.parse::<u32>().ok()
    };
    let Some(version) = memchr::memmem::find_iter(&bytes, &marker)
        .filter_map(version_at)
        .max()
    else {
        return Ok(false);
    };
    let fix = match version.cmp(&VERSION) {
        Ordering::Equal => return Ok(true),
        Ordering::Greater => "Install a newer cargo-boxscore",
        Ordering::Less => "Update its boxscore dependency, as with `cargo update boxscore`",
    };
    bail!(
        "the suite {} speaks version {version}, and this cargo-boxscore speaks version {VERSION}. {fix}",
        binary.name()
    )
}

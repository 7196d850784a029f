//! Finds the suites among the binaries that `cargo bench` runs, without running any. A suite is a
//! bench target that uses `boxscore::main!` or `boxscore::criterion`.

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
    /// The suites' binaries, in the user's ordinary build.
    pub binaries: Vec<Executable>,
    /// The bench targets that exist and were not run, as `package/bench`.
    pub left_out: Vec<String>,
    /// Cargo's flags that build these suites again, and as few other targets as possible.
    flags: Vec<String>,
}

impl Suites {
    /// Builds the project's suites, and fails if there is none. `benches` come from `--bench`.
    pub fn build(project: &Project, benches: &[String]) -> Result<Suites> {
        let members = project.members();
        let selected = project.selected()?;
        let mut dependencies = members.iter().flat_map(|package| &package.dependencies);
        ensure!(
            dependencies.any(|dependency| dependency.name == "boxscore"),
            NO_SUITE
        );

        let mut flags = match benches {
            [] => flags_without_skipped(&selected)?,
            _ => bench_flags(benches),
        };
        let mut run = project.build(Verb::Bench, &flags, Flavour::Ordinary)?;
        let mut left_out = Vec::new();
        let mut refused_names = BTreeSet::new();
        for (package, bench) in bench_targets(&members) {
            let is_it =
                |binary: &Executable| package.name == binary.package && binary.target == *bench;
            if benches.is_empty() && skips(package, bench) {
                run.retain(|binary| !is_it(binary));
            }
            if !run.iter().any(is_it) {
                left_out.push(format!("{}/{}", package.name, bench.name));
                refused_names.extend(selected.contains(&package).then_some(&bench.name));
            }
        }

        let mut binaries = Vec::new();
        for binary in run {
            if is_suite(&binary)? {
                binaries.push(binary);
            }
        }
        ensure!(!binaries.is_empty(), NO_SUITE);
        // `build_unmerged` should build only the suites, by `--bench=NAME`. That flag selects every
        // bench with the name, so it cannot be used if a bench that was left out has the same name.
        let can_name = |bench: &Target| bench.is_bench() && !refused_names.contains(&bench.name);
        if binaries.iter().all(|binary| can_name(&binary.target)) {
            flags = bench_flags(binaries.iter().map(|binary| &binary.target.name));
        }
        Ok(Suites {
            binaries,
            left_out,
            flags,
        })
    }

    /// Builds the suites again, with debug information and no merged code, so that types can be
    /// named. The result is in the order of `binaries`.
    pub fn build_unmerged(&self, project: &Project) -> Result<Vec<Executable>> {
        let mut built = project.build(Verb::Bench, &self.flags, Flavour::Unmerged)?;
        let mut twins = Vec::new();
        for binary in &self.binaries {
            let is_twin =
                |twin: &Executable| twin.package == binary.package && twin.target == binary.target;
            let index = built.iter().position(is_twin);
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
    let of_package =
        |&package: &&'a Package| package.targets.iter().map(move |target| (package, target));
    let all = packages.iter().flat_map(of_package);
    all.filter(|(_, target)| target.is_bench())
}

/// Whether `skip` under `[package.metadata.boxscore]` names this bench.
fn skips(package: &Package, bench: &Target) -> bool {
    let names = package.metadata["boxscore"]["skip"].as_array();
    names.is_some_and(|names| names.contains(&bench.name.as_str().into()))
}

/// Cargo's flags to build every bench but the skipped ones. An empty list builds all benches. Cargo
/// can leave a bench out only if all the others are named, and it refuses a named bench whose
/// required features are off. So the list is also empty if a bench to be named requires features.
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

/// Whether the binary has the marker that `boxscore::main!` leaves. Fails if the marker's protocol
/// version is not this program's.
fn is_suite(binary: &Executable) -> Result<bool> {
    let bytes = std::fs::read(&binary.path)?;
    let marker = MARKER.concat();
    let version_at = |start: usize| {
        let mut fields = bytes[start + marker.len()..].split(|&byte| byte == b':');
        str::from_utf8(fields.next()?).ok()?.parse::<u32>().ok()
    };
    let mut starts = memchr::memmem::find_iter(&bytes, &marker);
    let Some(version) = starts.find_map(version_at) else {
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

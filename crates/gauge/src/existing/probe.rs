//! Learns from which of its source lines a harness calls tests or benchmarks, so that their
//! allocations can be separated from the harness's. It also checks that the separation is exact.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Executable, Project};
use boxscore_format::Site;
use boxscore_format::recording::Recording;
use boxscore_format::results::ScenarioResult;
use boxscore_symbols::{Reader, Role, Spot};
use serde::{Deserialize, Serialize};

use super::harness::{Harness, Kind, TESTER};
use super::process;
use crate::probe::Probe;

const COMMON: &str = include_str!("probes/common.rs.txt");

type Learned = boxscore_symbols::Harness;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Learned")]
struct LearnedFields {
    crate_name: Option<String>,
    has_setup: bool,
    case: BTreeSet<Spot>,
    own_loop: BTreeSet<Spot>,
    other: BTreeSet<Spot>,
    calling_files: BTreeSet<String>,
    helpers: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Saved(#[serde(with = "LearnedFields")] Learned);

/// Runs a probe (a small program with known cases) under `harness`, to learn which of the harness's
/// lines lead to a case. Fails if the probe's cases are then not counted exactly.
pub(super) fn learn(
    harness: Harness<'_>,
    binary: &Executable,
    project: &Project,
) -> Result<Learned> {
    let crate_name = harness.library.map_or("test", |library| &library.name);
    let cases = match harness.kind {
        Kind::Custom => return Ok(Learned::default()),
        Kind::Libtest => include_str!("probes/libtest.rs.txt"),
        Kind::Mimic if crate_name == TESTER => include_str!("probes/tester.rs.txt"),
        Kind::Mimic => include_str!("probes/mimic.rs.txt"),
        Kind::Criterion => include_str!("probes/criterion.rs.txt"),
        Kind::Divan => include_str!("probes/divan.rs.txt"),
    };
    // A harness's lines are the same at every level of optimisation, and level 0 compiles soonest.
    let mut options = vec!["-Copt-level=0".to_owned()];
    if let Some(library) = harness.library {
        let files = library.files.iter();
        options.extend(files.map(|file| format!("--extern=harness={file}")));
        options.extend(
            library
                .has_feature("async")
                .then(|| "--cfg=with_async".into()),
        );
    } else {
        options.push("--test".into());
    }
    let run = |command: &mut Command| {
        harness.choose(command, None);
        let finished = process::run(command, Duration::from_secs(60), process::Keep::Start)?;
        let last_lines = process::last_lines(&finished.output);
        ensure!(finished.failure.is_none(), "it failed:\n{last_lines}");
        Ok(())
    };
    let probe = Probe {
        like: binary,
        source: &[COMMON, cases].concat(),
        options,
        run: &run,
    };
    let saved = probe.answer(|recording| {
        let mut learned = Learned {
            crate_name: Some(crate_name.into()),
            has_setup: harness.has_benchmarks(),
            ..Learned::default()
        };
        let mut reader = boxscore_builder::reader(project.workspace(Some(binary)));
        reader.learn(&mut learned, &recording);
        verify(&learned, &recording, &mut reader)?;
        Ok(Saved(learned))
    });
    let Saved(learned) = saved.with_context(|| {
        format!(
            "boxscore cannot tell a case from the harness `{crate_name}` in this build, so it counts nothing. \
            If the linker strips or compresses debug information, turn that off. Otherwise a newer boxscore \
            may know this harness. A probe with known answers showed that"
        )
    })?;
    Ok(learned)
}

/// Fails unless `learned` counts every allocation of the probe's cases, and nothing else.
fn verify(learned: &Learned, recording: &Recording, reader: &mut Reader) -> Result<()> {
    let [case, own_loop, _] = Learned::PROBE_FUNCTIONS;
    let mut roles = reader.roles(recording, learned)?.into_iter();
    let mut counted = recording.clone();
    let stacks = &mut counted.stacks;
    stacks.retain(|_| roles.next() != Some(Role::Harness));

    let [whole, counted] =
        [recording.clone(), counted].map(|recording| boxscore_watcher::scenario(recording, reader));
    let is_of_case = |scenario: &ScenarioResult, site: &Site<f64>| {
        let mut frames = scenario.stack(site);
        frames.any(|frame| frame.function == case || frame.function == own_loop)
    };
    let of_cases = whole.sites.iter().filter(|site| is_of_case(&whole, site));
    let expected = of_cases.fold(0.0, |sum, site| sum + site.allocs);
    let found = counted.per_call.allocs;
    ensure!(
        expected > 0.0
            && found == expected
            && counted.own_sites().all(|site| is_of_case(&counted, site)),
        "{expected} allocations of its cases were seen, and {found} were counted"
    );
    Ok(())
}

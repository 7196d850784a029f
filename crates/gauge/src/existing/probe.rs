//! Learns where a harness calls its cases, and proves that they are then counted exactly.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Executable, Project};
use boxscore_format::Site;
use boxscore_format::recording::Recording;
use boxscore_format::results::ScenarioResult;
use boxscore_symbols::{Reader, Role, Spot};
use boxscore_watcher::{Recordings, Sorting, Way};
use serde::{Deserialize, Serialize};

use super::harness::{Harness, Kind, TESTER};
use super::process;
use crate::probe::{Probe, remembered};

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
    // A harness's lines are the same at every level, and this one compiles soonest.
    let mut options = vec!["-Copt-level=0".to_owned()];
    match harness.library {
        Some(library) => options.extend(
            library
                .files
                .iter()
                .map(|file| format!("--extern=harness={file}")),
        ),
        None => options.push("--test".into()),
    }
    if harness
        .library
        .is_some_and(|library| library.has_feature("async"))
    {
        options.push("--cfg=with_async".into());
    }
    let probe = Probe {
        like: binary,
        source: &[COMMON, cases].concat(),
        options,
    };
    let saved = remembered(&probe, |compiled| {
        let mut command = compiled.command();
        harness.choose(&mut command, None);
        let recordings = Recordings::of(&mut command, Way::Linked)?;
        let finished = process::run(&mut command, Duration::from_secs(60))?;
        ensure!(
            finished.failure.is_none(),
            "it failed:\n{}",
            finished.last_lines()?
        );
        let recording = recordings.of_program(&compiled.path)?;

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

/// What is counted must be all of the probe's cases, and nothing else.
fn verify(learned: &Learned, recording: &Recording, reader: &mut Reader) -> Result<()> {
    let [case, own_loop, _] = Learned::PROBE_FUNCTIONS;
    let roles = reader.roles(recording, learned)?;
    let mut counted = recording.clone();
    let mut roles = roles.into_iter();
    counted
        .stacks
        .retain(|_| roles.next() != Some(Role::Harness));

    let [whole, counted] = [recording.clone(), counted]
        .map(|recording| boxscore_watcher::scenario(recording, None, Sorting::ByStack, reader));
    let is_of_case = |scenario: &ScenarioResult, site: &Site<f64>| {
        scenario
            .stack(site)
            .any(|frame| frame.function == case || frame.function == own_loop)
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

//! Proves that types read correctly with the user's standard library and flags.

use anyhow::{Context, Result};
use boxscore_symbols::{Built, Workspace, probe};

use super::program::{Compiled, Probe, remembered};
use crate::cargo::{self, Executable, Project};
use crate::program::{Binary, Recordings, preload};
use crate::terminal;

/// Where nothing can be preloaded, a measured program links boxscore, which proves itself.
const WITH_LIBRARY: &str = "
#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
fn main() {
    let (_, profile) = boxscore::profile(|| Box::new(1_u16));
    assert!(profile.sites()[0].origin.type_name.is_some());
}";

/// What is known about a binary from boxscore's own build, with its types proved if they can be.
pub fn workspace_of(binary: &Executable, project: &Project) -> Workspace {
    Workspace {
        is_proved: are_proved(binary),
        ..project.workspace(Some(binary))
    }
}

pub fn are_proved(binary: &Executable) -> bool {
    let outcome = prove(binary).unwrap_or_else(|error| Err(format!("{error:#}")));
    if let Err(why) = &outcome {
        let name = binary.name();
        terminal::status(
            "Unproved",
            format_args!("the types of {name}, by a probe: {why}"),
        );
    }
    outcome.is_ok()
}

fn prove(binary: &Executable) -> Result<Result<(), String>> {
    let mut probe = Probe {
        like: binary,
        source: probe::PROGRAM,
        options: Vec::new(),
    };
    if preload::is_available() && Binary::open(&binary.path)?.is_dynamic() {
        return remembered(&probe, record);
    }
    let library = binary.compilation()?.dependency("boxscore");
    let library = library.context("it cannot be recorded here")?;
    probe.source = WITH_LIBRARY;
    probe.options.push(format!("--extern=boxscore={library}"));
    remembered(&probe, |compiled| {
        let has_passed = compiled.command().output()?.status.success();
        Ok(has_passed
            .then_some(())
            .ok_or_else(|| "a known type read wrongly".into()))
    })
}

fn record(compiled: &Compiled<'_>) -> Result<Result<(), String>> {
    let mut command = compiled.command();
    let recordings = Recordings::of(&mut command, true)?;
    command.output()?;
    let recording = recordings.of_program(&compiled.path)?;
    let workspace = Workspace {
        built: Built::ByBoxscore,
        ..Workspace::default()
    };
    Ok(probe::check(
        &cargo::reader(workspace).resolve(vec![recording]),
    ))
}

//! Proves that types read correctly with the user's standard library and flags.

use anyhow::Result;
use boxscore_symbols::{Built, Workspace, probe};

use super::program::{Compiled, Probe, remembered};
use crate::cargo::{self, Executable, Project};
use crate::program::{Recordings, Way};
use crate::terminal;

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
    let probe = Probe {
        like: binary,
        source: probe::PROGRAM,
        options: Vec::new(),
    };
    remembered(&probe, record)
}

fn record(compiled: &Compiled<'_>) -> Result<Result<(), String>> {
    let mut command = compiled.command();
    let recordings = Recordings::of(&mut command, Way::Linked)?;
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

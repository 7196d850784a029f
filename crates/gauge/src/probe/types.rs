//! Proves that types read correctly with the user's standard library and flags.

use anyhow::Result;
use boxscore_builder::{Executable, Project};
use boxscore_host::terminal;
use boxscore_symbols::{Built, Workspace, probe};
use boxscore_watcher::{Recordings, Way};

use super::program::{Compiled, Probe, remembered};

/// What is known about a binary from boxscore's own build, with its types proved if they can be.
pub fn workspace_of(binary: &Executable, project: &Project) -> Workspace {
    Workspace {
        is_proved: are_proved(binary),
        ..project.workspace(Some(binary))
    }
}

/// Whether known types read correctly in a program that is built as `binary` is.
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
        &boxscore_builder::reader(workspace).resolve(vec![recording]),
    ))
}

//! Learns how cargo starts a binary, by standing in as its runner.
//!
//! Cargo starts this program in the binary's place. This program then writes down the folder and
//! the environment that it was given, and runs nothing.

use std::collections::HashMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Result;
use boxscore_host::terminal;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const ARGUMENT: &str = "--note-launch";

/// How cargo would start a binary: its folder, path and environment, but not its arguments.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    folder: OsString,
    pub(super) program: OsString,
    /// The environment variables. They are a list and not a map, since JSON's keys must be text.
    environment: Vec<(OsString, OsString)>,
}

impl Launch {
    pub(super) fn variable(&self, name: &str) -> Option<&OsStr> {
        let mut variables = self.environment.iter();
        Some(&variables.find(|(own, _)| own == name)?.1)
    }

    /// Makes a `Command` of `words`, with the working folder and the environment that cargo gave.
    pub(super) fn command(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut words = words.into_iter();
        let mut command = Command::new(words.next().expect("the program is always there"));
        command.args(words).current_dir(&self.folder);
        command.env_clear().envs(self.environment.clone());
        command
    }

    /// Undoes the environment variables that boxscore set only for the build: those that the
    /// command `cargo` sets and the command `plain` does not.
    pub(super) fn undo(&mut self, cargo: &Command, plain: &Command) {
        let is_for_build = |variable: &_| !plain.get_envs().any(|usual| usual == *variable);
        for (name, _) in cargo.get_envs().filter(is_for_build) {
            self.environment.retain(|(held, _)| held != name);
            if let Some(value) = env::var_os(name) {
                self.environment.push((name.into(), value));
            }
        }
    }
}

/// A private folder in which this program, as cargo's runner, saves how each binary would start.
pub(super) struct Notes(TempDir);

impl Notes {
    /// Makes this program `cargo`'s runner for `triple`.
    pub(super) fn install(cargo: &mut Command, triple: &str) -> Result<Notes> {
        let folder = boxscore_host::scratch::new_folder()?;
        let program = env::current_exe()?;
        let words = [
            program.to_string_lossy(),
            ARGUMENT.into(),
            folder.path().to_string_lossy(),
        ];
        // The environment variable is better than `--config`, since it replaces a configured runner
        // of any form. But cargo splits it at spaces, so a path with a space needs `--config`.
        if words.iter().any(|word| word.contains(char::is_whitespace)) {
            let runner = toml_edit::Array::from_iter(words.iter().map(AsRef::<str>::as_ref));
            let key = toml_edit::Key::new(triple);
            cargo.arg(format!("--config=target.{key}.runner={runner}"));
        } else {
            let key = triple.to_uppercase().replace(['-', '.'], "_");
            cargo.env(format!("CARGO_TARGET_{key}_RUNNER"), words.join(" "));
        }
        Ok(Notes(folder))
    }

    /// Reads the saved launches. The key is the canonical path of each binary.
    pub(super) fn read(self) -> Result<HashMap<PathBuf, Launch>> {
        let mut launches = HashMap::new();
        for entry in std::fs::read_dir(self.0.path())? {
            let launch: Launch = serde_json::from_slice(&std::fs::read(entry?.path())?)?;
            let program = Path::new(&launch.folder).join(&launch.program);
            launches.insert(program.canonicalize()?, launch);
        }
        Ok(launches)
    }
}

/// If cargo started this program as a binary's runner, saves the folder and environment that it
/// gave, and returns the exit code. Otherwise returns `None`.
pub fn note_if_asked() -> Option<ExitCode> {
    let mut words = env::args_os().skip(1);
    if words.next()? != ARGUMENT {
        return None;
    }
    match note(Path::new(&words.next()?), words.next()?) {
        Ok(()) => Some(ExitCode::SUCCESS),
        Err(error) => {
            terminal::error(format_args!("cannot write a temporary file: {error:#}"));
            Some(ExitCode::FAILURE)
        }
    }
}

fn note(folder: &Path, program: OsString) -> Result<()> {
    let launch = Launch {
        folder: env::current_dir()?.into(),
        program,
        environment: env::vars_os().collect(),
    };
    let (_, path) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
    Ok(std::fs::write(path, serde_json::to_vec(&launch)?)?)
}

//! Where and how cargo is started. That decides its configuration and its toolchain.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use boxscore_replica::{Replica, git};

pub(super) struct Place {
    pub(super) folder: PathBuf,
    /// The private copy that the folder is in, if it is in one.
    pub(super) copy: Option<InCopy>,
}

/// The purpose for which a version is written into the private copy.
#[derive(Clone, Copy)]
pub enum Stage {
    /// Only to ask cargo which packages and targets the version has.
    Unbuilt,
    /// To build suites, exactly as cargo does. All versions use the same build output, so cargo
    /// recompiles what differs from the last version.
    Suites,
    /// To build tests or benchmarks. The text names the kind of version, such as `base` or `work`.
    /// Each kind keeps its own build of the workspace's crates, so switching back to a version that
    /// was built earlier recompiles nothing.
    Tests(&'static str),
}

impl Stage {
    pub(super) fn role(self) -> &'static str {
        match self {
            Stage::Unbuilt => "unbuilt",
            Stage::Suites => "suites",
            Stage::Tests(role) => role,
        }
    }
}

pub(super) struct InCopy {
    pub(super) stage: Stage,
    pub(super) replica: Arc<Replica>,
    /// The environment variables that name paths in the checkout, with their values for the copy.
    variables: Vec<(OsString, PathBuf)>,
    /// Whether rustup must choose a toolchain anew, since this version's `rust-toolchain` differs.
    has_own_toolchain: bool,
}

impl InCopy {
    /// The repository's folder in the copy.
    pub(super) fn top(&self) -> PathBuf {
        self.replica.path_of(self.replica.top())
    }
}

impl Place {
    /// The matching place in the private copy `replica`. If the version there lacks this folder,
    /// the place is `root`, the workspace's folder in the copy.
    pub(super) fn in_copy(&self, replica: &Arc<Replica>, root: &Path, stage: Stage) -> Place {
        let twin = replica.path_of(&self.folder);
        let folder = if twin.is_dir() { twin } else { root.into() };
        // `cargo +nightly` and `RUSTUP_TOOLCHAIN` choose one toolchain for every version.
        let is_forced = env::var("RUSTUP_TOOLCHAIN_SOURCE")
            .is_ok_and(|source| source == "cli" || source == "env");
        let copy = InCopy {
            stage,
            replica: Arc::clone(replica),
            variables: replica.variables(),
            has_own_toolchain: !is_forced
                && toolchain_file(&folder) != toolchain_file(&self.folder),
        };
        Place {
            folder,
            copy: Some(copy),
        }
    }

    pub(super) fn has_own_toolchain(&self) -> bool {
        self.copy
            .as_ref()
            .is_some_and(|copy| copy.has_own_toolchain)
    }

    pub(super) fn cargo(&self) -> Command {
        let started_by = env::var_os("CARGO").filter(|_| !self.has_own_toolchain());
        self.tool(started_by.unwrap_or_else(|| "cargo".into()).as_ref())
    }

    pub(super) fn tool(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        let Some(copy) = &self.copy else {
            return command;
        };
        command.envs(copy.variables.iter().cloned());
        git::forget_repository(&mut command);
        if copy.has_own_toolchain {
            for variable in ["CARGO", "RUSTUP_TOOLCHAIN", "RUSTUP_TOOLCHAIN_SOURCE"] {
                command.env_remove(variable);
            }
        }
        command
    }

    /// Makes a line of cargo's JSON name the user's own files, and not their copies.
    pub(super) fn with_users_paths(&self, json: &str) -> String {
        let escaped = |path: &Path| path.to_string_lossy().replace('\\', "\\\\");
        match &self.copy {
            Some(copy) => json.replace(&escaped(&copy.top()), &escaped(copy.replica.top())),
            None => json.into(),
        }
    }
}

/// The text of the file that rustup would choose a toolchain by.
fn toolchain_file(folder: &Path) -> Option<Vec<u8>> {
    let names = ["rust-toolchain", "rust-toolchain.toml"];
    let in_folder = |folder: &Path| names.map(|name| folder.join(name));
    let mut files = folder.ancestors().flat_map(in_folder);
    files.find_map(|file| std::fs::read(file).ok())
}

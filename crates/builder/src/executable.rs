//! What a build made.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Target};

use super::compilation::Compilation;
use super::flags;
use super::launch::Launch;
use super::recorder::RecorderBuild;
use super::wrapper;

/// A binary that cargo would have run.
pub struct Executable {
    /// The name of its package.
    pub package: String,
    /// The Cargo target that it was built from.
    pub target: Target,
    /// Where cargo has put it.
    pub path: PathBuf,
    /// The data that all binaries from the same build share.
    pub build: Arc<Outputs>,
    pub(super) launch: Launch,
    /// How rustc was called for this binary. `None` in the user's ordinary build, which does not go
    /// through boxscore's rustc wrapper.
    pub(super) compilation: Option<Compilation>,
}

/// What the binaries of one build share.
pub struct Outputs {
    pub folder: PathBuf,
    /// All that `rustc -vV` says.
    pub compiler_version: String,
    /// Each build script's `OUT_DIR`.
    pub(super) generated: Vec<PathBuf>,
    /// The runner in the user's own configuration, with its arguments.
    pub(super) runner: Vec<OsString>,
    pub(super) libraries: Vec<Library>,
}

/// A crate that was built for others to link.
pub struct Library {
    /// The name by which code refers to it.
    pub name: String,
    /// Its `.rlib`, and its `.rmeta`. With `-Zembed-metadata=no`, rustc needs both.
    pub files: Vec<String>,
    /// The name of its package's folder, which tells two versions apart.
    pub folder: String,
    features: Vec<String>,
}

impl Executable {
    /// `package/target`
    pub fn name(&self) -> String {
        format!("{}/{}", self.package, self.target.name)
    }

    /// A command that starts the binary as cargo would have.
    pub fn command(&self) -> Command {
        self.command_for(self.launch.program.as_ref())
    }

    /// A command that starts another program in the binary's place, with the same environment.
    pub fn command_for(&self, program: &Path) -> Command {
        let runner = self.build.runner.iter().map(OsString::as_os_str);
        self.launch.command(runner.chain([program.as_os_str()]))
    }

    /// A command that starts the binary's compiler as cargo did, with no option yet.
    pub fn rustc(&self) -> Result<Command> {
        let compilation = self.compilation()?;
        let mut rustc = self.launch.command(&compilation.compiler);
        wrapper::allow_unstable_flags(rustc.current_dir(&compilation.folder));
        Ok(rustc)
    }

    /// Finds or compiles a recorder that can be linked into programs that are built like this one.
    pub fn recorder(&self) -> Result<RecorderBuild> {
        RecorderBuild::suiting(self.compilation()?, &self.build.folder, &|| self.rustc())
    }

    fn triple(&self) -> &str {
        let target = self.compilation.as_ref().and_then(Compilation::target);
        target.unwrap_or(crate::HOST)
    }

    /// Whether it runs on this machine as it is, and not under an emulator.
    pub fn is_native(&self) -> bool {
        self.triple() == crate::HOST
    }

    /// The value of an environment variable when cargo runs this binary. `None` if it is not set.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.launch.variable(name)
    }

    /// Whether line coverage works on the binary's target. If so, builds in boxscore's private copy
    /// of the repository record which lines run.
    pub fn shows_coverage(&self) -> bool {
        flags::has_coverage(self.triple())
    }

    /// How rustc was called for this binary. Fails for a binary from the user's ordinary build.
    pub fn compilation(&self) -> Result<&Compilation> {
        let compilation = self.compilation.as_ref();
        compilation.context("boxscore did not compile it")
    }
}

impl Outputs {
    pub fn libraries_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Library> {
        self.libraries
            .iter()
            .filter(move |library| library.name == name)
    }
}

impl Library {
    pub(super) fn of(artifact: &Artifact) -> Option<Library> {
        let file_with = |ending| {
            let mut files = artifact.filenames.iter();
            let file = files.find(|file| file.extension() == Some(ending))?;
            Some(file.to_string())
        };
        Some(Library {
            name: artifact.target.name.replace('-', "_"),
            files: Vec::from_iter([file_with("rlib")?].into_iter().chain(file_with("rmeta"))),
            folder: artifact.manifest_path.parent()?.file_name()?.into(),
            features: artifact.features.clone(),
        })
    }

    /// Whether it was built with this Cargo feature.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|feature| feature == name)
    }
}

//! Compiles a probe, and remembers what it showed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use boxscore_builder::Executable;
use boxscore_host::{files, hash};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

const NAME: &str = "boxscore_probe";

/// A probe that is yet to be compiled.
pub struct Probe<'a> {
    /// The user's binary, whose compiler and settings it takes.
    pub like: &'a Executable,
    /// The Rust code of its one file.
    pub source: &'a str,
    /// More options for rustc.
    pub options: Vec<String>,
}

/// A probe's program.
pub struct Compiled<'a> {
    like: &'a Executable,
    pub path: PathBuf,
    _folder: TempDir,
}

impl<'a> Probe<'a> {
    fn settings(&self) -> Result<Vec<String>> {
        let mut words = self.like.compilation()?.settings();
        words.extend(self.options.iter().cloned());
        // It takes seconds. Only a crate that cargo built for it cannot do without.
        if !words.iter().any(|word| word.starts_with("--extern")) {
            words.retain(|word| !word.starts_with("-Clto"));
        }
        Ok(words)
    }

    fn compile(&self) -> Result<Compiled<'a>> {
        let compilation = self.like.compilation()?;
        let folder = boxscore_host::scratch::new_folder()?;
        let source = folder.path().join("probe.rs");
        let extension = self.like.path.extension().unwrap_or_default();
        let path = folder.path().join(NAME).with_extension(extension);
        files::write_output(&source, self.source)?;

        let mut rustc = self.like.rustc()?;
        rustc.args(self.like.recorder()?.as_default());
        rustc.args(["--crate-name", NAME, "--edition=2021", "--cap-lints=allow"]);
        rustc
            .args(self.settings()?)
            .args(compilation.search_paths());
        let output = rustc.arg(source).arg("-o").arg(&path).output();
        let output = output.context("cannot run rustc")?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let first_error = errors.lines().find(|line| line.starts_with("error"));
        ensure!(
            output.status.success(),
            "it did not compile: {}",
            first_error.unwrap_or(&errors)
        );
        Ok(Compiled {
            like: self.like,
            path,
            _folder: folder,
        })
    }
}

impl Compiled<'_> {
    /// Starts it as cargo would start the user's binary.
    pub fn command(&self) -> Command {
        self.like.command_for(&self.path)
    }
}

/// What `run` finds out from `probe`. It is worked out once for each toolchain and set of flags.
/// An error is not kept, since its cause may pass.
pub fn remembered<T: Serialize + DeserializeOwned>(
    probe: &Probe<'_>,
    run: impl FnOnce(&Compiled<'_>) -> Result<T>,
) -> Result<T> {
    type Answer = Arc<OnceLock<Result<Vec<u8>, String>>>;
    static ANSWERS: LazyLock<Mutex<HashMap<String, Answer>>> = LazyLock::new(Mutex::default);

    let build = &probe.like.build;
    let key = hash::with_this_program((&build.compiler_version, probe.settings()?, probe.source));
    let path = build.folder.join("probes").join(&key);
    let find_out = || {
        let json = serde_json::to_vec(&run(&probe.compile()?)?)?;
        files::write_output(&path, &json)?;
        anyhow::Ok(json)
    };
    // Binaries that are built alike wait for one probe.
    let answer = Arc::clone(
        ANSWERS
            .lock()
            .expect("no holder panics")
            .entry(key)
            .or_default(),
    );
    let json = answer.get_or_init(|| {
        let is_sound = |json: &Vec<u8>| serde_json::from_slice::<T>(json).is_ok();
        let json = std::fs::read(&path)
            .ok()
            .filter(is_sound)
            .map_or_else(find_out, Ok);
        json.map_err(|error| format!("{error:#}"))
    });
    Ok(serde_json::from_slice(
        json.as_ref().map_err(|error| anyhow!("{error}"))?,
    )?)
}

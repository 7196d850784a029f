//! Builds and runs probes: small programs whose allocations are known in advance. A probe is
//! compiled with the same compiler and settings as the user's own binary.
//!
//! boxscore relies on private details of std and of each harness, which nobody has promised to keep.
//! A probe proves that those details hold in the user's build.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use boxscore_builder::{Executable, Project};
use boxscore_format::recording::Recording;
use boxscore_host::{files, hash, scratch, terminal};
use boxscore_symbols::{Built, Workspace, probe};
use boxscore_watcher::{Recordings, Way};
use serde::Serialize;
use serde::de::DeserializeOwned;

const NAME: &str = "boxscore_probe";

pub(crate) struct Probe<'a> {
    /// The user's binary, whose compiler and settings the probe takes.
    pub like: &'a Executable,
    /// The Rust code of the probe's one file.
    pub source: &'a str,
    /// More options for rustc.
    pub options: Vec<String>,
    /// Runs the command that starts the probe, and waits for its end.
    pub run: &'a dyn Fn(&mut Command) -> Result<()>,
}

impl Probe<'_> {
    /// Runs the probe, and returns what `read` makes of its recording. The answer is cached on
    /// disk, so the probe runs once for each toolchain and set of flags. An error is not cached on
    /// disk, since its cause may be temporary.
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        read: impl FnOnce(Recording) -> Result<T>,
    ) -> Result<T> {
        type Answer = Arc<OnceLock<Result<Vec<u8>, String>>>;
        static ANSWERS: LazyLock<Mutex<HashMap<String, Answer>>> = LazyLock::new(Mutex::default);

        let (build, settings) = (&self.like.build, self.settings()?);
        let key = hash::with_this_program((&build.compiler_version, &settings, self.source));
        let path = build.folder.join("probes").join(&key);
        let find_out = || {
            if let Ok(json) = std::fs::read(&path)
                && serde_json::from_slice::<T>(&json).is_ok()
            {
                return anyhow::Ok(json);
            }
            let json = serde_json::to_vec(&self.record(&settings, read)?)?;
            files::write_output(&path, &json)?;
            Ok(json)
        };
        // Binaries with the same compiler and settings share one run of the probe. The first thread
        // to ask runs it, and the others wait for its answer.
        let mut answers = ANSWERS.lock().expect("no holder panics");
        let answer = Arc::clone(answers.entry(key).or_default());
        drop(answers);
        match answer.get_or_init(|| find_out().map_err(|error| format!("{error:#}"))) {
            Ok(json) => Ok(serde_json::from_slice(json)?),
            Err(error) => Err(anyhow!("{error}")),
        }
    }

    fn settings(&self) -> Result<Vec<String>> {
        let mut words = self.like.compilation()?.settings();
        words.extend(self.options.iter().cloned());
        // Link-time optimisation takes seconds. The probe needs it only to link a crate that cargo
        // has built for link-time optimisation, since such a crate has no machine code.
        if !words.iter().any(|word| word.starts_with("--extern")) {
            words.retain(|word| !word.starts_with("-Clto"));
        }
        Ok(words)
    }

    /// Compiles and runs the probe. `read` gets the recording while the probe's program still exists.
    fn record<T>(
        &self,
        settings: &[String],
        read: impl FnOnce(Recording) -> Result<T>,
    ) -> Result<T> {
        let folder = scratch::new_folder()?;
        let source = folder.path().join("probe.rs");
        let extension = self.like.path.extension().unwrap_or_default();
        let program = folder.path().join(NAME).with_extension(extension);
        files::write_output(&source, self.source)?;

        let mut rustc = self.like.rustc()?;
        rustc.args(self.like.recorder()?.as_default());
        rustc.args(["--crate-name", NAME, "--edition=2021", "--cap-lints=allow"]);
        rustc.args(settings).arg(source).arg("-o").arg(&program);
        rustc.args(self.like.compilation()?.search_paths());
        let output = rustc.output().context("cannot run rustc")?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let first_error = errors.lines().find(|line| line.starts_with("error"));
        let error = first_error.unwrap_or(&errors);
        ensure!(output.status.success(), "it did not compile: {error}");

        let mut command = self.like.command_for(&program);
        let recordings = Recordings::of(&mut command, Way::Linked)?;
        (self.run)(&mut command)?;
        read(recordings.of_program(&program)?)
    }
}

/// What is needed to read the recordings of a binary from boxscore's own build. This includes
/// whether a probe has shown that types are named correctly in such a build.
pub fn workspace_of(binary: &Executable, project: &Project) -> Workspace {
    Workspace {
        is_proved: are_types_proved(binary),
        ..project.workspace(Some(binary))
    }
}

/// Whether types are named correctly in a probe that is built like `binary`. If not, prints why.
pub(crate) fn are_types_proved(binary: &Executable) -> bool {
    let of_types = Probe {
        like: binary,
        source: probe::PROGRAM,
        options: Vec::new(),
        run: &|command| Ok(command.output().map(drop)?),
    };
    let answer = of_types.answer(|recording| {
        let mut reader = boxscore_builder::reader(Workspace {
            built: Built::ByBoxscore,
            ..Workspace::default()
        });
        Ok(probe::check(&reader.resolve(vec![recording])))
    });
    let proof = answer.unwrap_or_else(|error| Err(format!("{error:#}")));
    if let Err(why) = &proof {
        let text = format!("the types of {}, by a probe: {why}", binary.name());
        terminal::status("Unproved", text);
    }
    proof.is_ok()
}

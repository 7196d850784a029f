//! Builds binaries with cargo, and learns how cargo would start each of them.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use boxscore_host::terminal;
use boxscore_runner::process::Process;
use cargo_config2::BuildConfig;
use cargo_metadata::{Artifact, Message};

use super::compilation::Compilation;
use super::executable::{Executable, Library, Outputs};
use super::failure::BuildFailure;
use super::launch::Notes;
use super::project::Project;
use super::{progress, wrapper};

/// How a build differs from the user's own.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// Exactly what the user's own cargo command builds.
    Ordinary,
    /// The user's build, plus debug information, and with the merging of identical code turned off.
    Unmerged,
    /// Debug information and no merging of code, with the allocation recorder linked in.
    Recorded,
    /// Debug information with every type's layout and line, no merging, and the recorder linked in.
    Described,
}

/// The cargo command that decides which targets are built, and how they are started.
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    /// `cargo bench`
    Bench,
    /// `cargo run`
    Run,
    /// `cargo test`
    Test,
}

impl Verb {
    /// The Cargo profile that is used when the user names none.
    pub fn default_profile(self) -> &'static str {
        match self {
            Verb::Bench => "bench",
            Verb::Run => "release",
            Verb::Test => "test",
        }
    }
}

impl Project {
    /// Builds the binaries that cargo would run for `verb`. `targets` are flags such as `--lib`.
    pub fn build(
        &self,
        verb: Verb,
        targets: &[String],
        flavour: Flavour,
    ) -> Result<Vec<Executable>> {
        let (config, triple) = (self.config()?, &self.target()?);
        let mut runner = Vec::new();
        if let Some(configured) = config.runner(triple)? {
            runner.push(configured.path.into());
            runner.extend(configured.args);
        }

        let mut cargo = self.cargo(verb)?;
        let folder = match flavour {
            Flavour::Ordinary => self.target_folder.clone(),
            Flavour::Described => self.target_folder.join(wrapper::HEAP_FOLDER),
            _ => self.target_folder.join(wrapper::FOLDER),
        };
        cargo.args(targets).arg("--target-dir").arg(&folder);
        if flavour != Flavour::Ordinary || self.place.copy.is_some() {
            // Only the user's own build may use the build folder that their configuration names.
            cargo.env("CARGO_BUILD_BUILD_DIR", &folder);
        }
        if flavour != Flavour::Ordinary {
            self.wrap_rustc(&mut cargo, flavour, &folder, config.build)?;
        }
        let notes = Notes::install(&mut cargo, triple.triple())?;
        let built = self.run(&mut cargo, flavour);
        self.settle(built.as_ref().map_or(&[], |(artifacts, _)| artifacts))?;
        let (artifacts, generated) = built?;
        let compilations = Compilation::all_in(&folder);
        let build = Arc::new(Outputs {
            compiler_version: self.compiler_version()?.into(),
            folder,
            generated,
            runner,
            libraries: artifacts.iter().filter_map(Library::of).collect(),
        });

        let mut launches = notes.read()?;
        let mut executables = Vec::new();
        for artifact in artifacts {
            let Some(path) = artifact.executable else {
                continue;
            };
            let Some(mut launch) = launches.remove(&path.canonicalize()?) else {
                continue;
            };
            launch.undo(&cargo, &self.place.cargo());
            let mut packages = self.metadata.packages.iter();
            let package = packages.find(|package| package.id == artifact.package_id);
            let package = package.context("cargo ran a binary from outside the workspace")?;
            executables.push(Executable {
                build: Arc::clone(&build),
                compilation: match flavour {
                    Flavour::Ordinary => None,
                    _ => Some(Compilation::find(&compilations, path.as_ref())?),
                },
                package: package.name.to_string(),
                target: artifact.target,
                path: path.into(),
                launch,
            });
        }
        if let Some(path) = launches.keys().next() {
            bail!(
                "cargo ran {} without saying that it had built it",
                path.display()
            );
        }
        executables.sort_by_key(Executable::name);
        Ok(executables)
    }

    /// Sets `cargo` up to call this program as its rustc wrapper, for a build in `folder`.
    fn wrap_rustc(
        &self,
        cargo: &mut Command,
        flavour: Flavour,
        folder: &Path,
        config: BuildConfig,
    ) -> Result<()> {
        if !self.is_quiet {
            let how = "with debug information and no merged code, to name types";
            terminal::status("Building", how);
        }
        // boxscore may build one version's tests with another version's code. That can leave items
        // unused, so warnings must not fail the build.
        cargo.env("CARGO_BUILD_WARNINGS", "warn");
        let copy = self.place.copy.as_ref();
        let settings = wrapper::Settings {
            folder: folder.into(),
            host: self.host()?.into(),
            links_recorder: flavour != Flavour::Unmerged,
            describes_types: flavour == Flavour::Described,
            copy: copy.map(|copy| (copy.top(), copy.stage.role().into())),
            members_wrapper: config.rustc_workspace_wrapper,
        };
        settings.install(cargo, config.rustc_wrapper)
    }

    /// Whether rustc's JSON messages are printed, for an editor to read. Messages about another
    /// revision are not printed, since they would not match the code that the user has open.
    fn passes_messages_on(&self) -> bool {
        terminal::is_output_json() && !self.is_quiet && !self.is_of_commit
    }

    /// The cargo command, with the flags that the user has given.
    fn cargo(&self, verb: Verb) -> Result<Command> {
        let args = &self.args;
        let mut command = self.place.cargo();
        command.arg(match verb {
            Verb::Bench => "bench",
            Verb::Run => "run",
            Verb::Test => "test",
        });
        command.arg(if self.is_quiet || self.passes_messages_on() {
            "--message-format=json"
        } else {
            "--message-format=json-render-diagnostics"
        });
        if self.is_quiet {
            command.stderr(Stdio::null());
        } else {
            command.args(terminal::has_colours().then_some("--color=always"));
            progress::ask_for_bar(command.stderr(Stdio::piped()));
        }
        let profile = args.profile.as_deref().unwrap_or(verb.default_profile());
        command.arg(format!("--profile={profile}"));
        if args.workspace || !args.package.is_empty() {
            // A package is given by its id, since a dependency may have the same name.
            for package in self.selected()? {
                command.arg(format!("--package={}", package.id));
            }
        }
        command.args(
            args.features
                .iter()
                .map(|list| format!("--features={list}")),
        );
        command.args(args.jobs.map(|jobs| format!("--jobs={jobs}")));
        command.args(
            args.target
                .iter()
                .map(|triple| format!("--target={triple}")),
        );
        if let Some(path) = &args.manifest_path {
            command.arg("--manifest-path").arg(path);
        }
        command.args(args.all_features.then_some("--all-features"));
        command.args(args.no_default_features.then_some("--no-default-features"));
        command.args(args.locked.then_some("--locked"));
        command.args(args.frozen.then_some("--frozen"));
        command.args(args.offline.then_some("--offline"));
        Ok(command)
    }

    /// Runs `cargo`. Returns what it built, and each build script's `OUT_DIR`.
    fn run(&self, cargo: &mut Command, flavour: Flavour) -> Result<(Vec<Artifact>, Vec<PathBuf>)> {
        cargo.stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = Process::start_in_foreground(cargo).context("cannot run cargo")?;
        let messages = child.stderr.take();
        let relay = std::thread::spawn(move || messages.map(progress::relay));
        let (mut artifacts, mut generated) = (Vec::new(), Vec::new());
        let mut failure = BuildFailure::default();
        for line in BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n') {
            let line = line?;
            match serde_json::from_slice(&line) {
                Ok(Message::CompilerArtifact(artifact)) => artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => generated.push(script.out_dir.into()),
                Ok(Message::CompilerMessage(message)) => {
                    failure.note(&message.message, self.root());
                    // An `Unmerged` build follows an ordinary build of the same suites, so its
                    // messages would be repeats.
                    if self.passes_messages_on() && flavour != Flavour::Unmerged {
                        let json = String::from_utf8_lossy(&line);
                        terminal::say_json(self.place.with_users_paths(&json));
                    }
                }
                // A procedural macro may print any text here.
                _ => {}
            }
        }
        _ = relay.join();
        match child.wait(Duration::MAX)? {
            Some(status) if status.success() => Ok((artifacts, generated)),
            _ => Err(failure.into()),
        }
    }
}

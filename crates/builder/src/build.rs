//! Has cargo build binaries, and say how it would start them.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use boxscore_format::results::Build;
use boxscore_host::terminal;
use boxscore_runner::process::Process;
use cargo_config2::{Config, TargetTriple};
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
    /// The same, with debug information and with no code merged.
    Unmerged,
    /// The same again, with the recorder linked in.
    Recorded,
    /// The same again, with every type's layout and line in the debug information.
    Described,
}

/// The cargo command whose choices are followed.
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
    fn name(self) -> &'static str {
        match self {
            Verb::Bench => "bench",
            Verb::Run => "run",
            Verb::Test => "test",
        }
    }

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
    /// The binaries that cargo runs for `verb`. `targets` are its flags that choose them.
    pub fn build(
        &self,
        verb: Verb,
        targets: &[String],
        flavour: Flavour,
    ) -> Result<Vec<Executable>> {
        let config = self.config()?;
        let triple = &self.target()?;
        let mut runner = Vec::new();
        if let Some(configured) = config.runner(triple)? {
            runner.push(configured.path.into());
            runner.extend(configured.args);
        }

        let mut cargo = self.cargo(verb)?;
        cargo.args(targets);
        let mut folder = self.target_folder.clone();
        if flavour != Flavour::Ordinary {
            if !self.is_quiet {
                terminal::status(
                    "Building",
                    "with debug information and no merged code, to name types",
                );
            }
            let describes_types = flavour == Flavour::Described;
            folder.push(if describes_types {
                wrapper::HEAP_FOLDER
            } else {
                wrapper::FOLDER
            });
            let settings = wrapper::Settings {
                folder: folder.clone(),
                compiler_version: self.compiler_version()?.into(),
                links_recorder: flavour != Flavour::Unmerged,
                describes_types,
                copy: self.place.copy.as_ref().map(|copy| {
                    (
                        copy.replica.path_of(copy.replica.top()),
                        copy.stage.role().into(),
                    )
                }),
            };
            settings.install(&mut cargo, &config.build)?;
            // Old tests beside new code leave things unused, and no warning can change a count.
            cargo.env("CARGO_BUILD_WARNINGS", "warn");
        }
        if flavour == Flavour::Ordinary && self.place.copy.is_none() {
            cargo.arg("--target-dir").arg(&folder);
        } else {
            cargo
                .arg("--target-dir")
                .arg(&folder)
                .env("CARGO_BUILD_BUILD_DIR", &folder);
        }
        let notes = Notes::install(&mut cargo, triple.triple())?;
        let built = run(&mut cargo, flavour, self);
        self.settle(built.as_ref().map_or(&[], |(artifacts, _)| artifacts))?;
        let (artifacts, generated) = built?;
        let compilations = Compilation::all_in(&folder);
        let build = Arc::new(Outputs {
            compiler_version: self.compiler_version()?.into(),
            folder,
            generated,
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
            let package = self
                .metadata
                .packages
                .iter()
                .find(|package| package.id == artifact.package_id);
            let compilation = match flavour {
                Flavour::Ordinary => None,
                _ => Some(Compilation::find(&compilations, path.as_ref())?),
            };
            executables.push(Executable {
                build: Arc::clone(&build),
                compilation,
                package: package
                    .context("cargo ran a binary from outside the workspace")?
                    .name
                    .to_string(),
                target: artifact.target,
                path: path.into(),
                launch,
                runner: runner.clone(),
            });
        }
        if let Some(launch) = launches.values().next() {
            bail!(
                "cargo ran {} without saying that it had built it",
                launch.program().display()
            );
        }
        executables.sort_by_key(Executable::name);
        Ok(executables)
    }

    /// The target and toolchain that a build would use.
    pub fn toolchain(&self) -> Result<Build> {
        let version = self.compiler_version()?;
        Ok(Build {
            target: self.target()?.triple().into(),
            toolchain: version
                .split_whitespace()
                .take(2)
                .collect::<Vec<_>>()
                .join(" "),
            ..Build::default()
        })
    }

    /// The one target that cargo builds for. rustc knows its host sooner than cargo does.
    fn target(&self) -> Result<TargetTriple> {
        let config = self.config()?;
        if self.args.target.is_none() && config.build.target.is_none() {
            let mut lines = self.compiler_version()?.lines();
            let host = lines.find_map(|line| line.strip_prefix("host: "));
            return Ok(TargetTriple::from(
                host.context("rustc does not name its host")?.to_owned(),
            ));
        }
        match &config.build_target_for_config(self.args.target.as_deref())?[..] {
            [triple] => Ok(triple.clone()),
            _ => bail!("Cargo's configuration names several targets. Choose one with --target"),
        }
    }

    /// All that `rustc -vV` says.
    pub fn compiler_version(&self) -> Result<&str> {
        if let Some(version) = self.compiler_version.get() {
            return Ok(version);
        }
        // Cargo looks along `PATH` too, where rustup chooses a toolchain for this folder.
        let rustc = self.config()?.build.rustc.unwrap_or_else(|| "rustc".into());
        let output = self.place.tool(&rustc).arg("-vV").output();
        let output = output.context("cannot run rustc")?;
        ensure!(
            output.status.success(),
            "rustc does not start: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        let version = String::from_utf8_lossy(&output.stdout).into();
        Ok(self.compiler_version.get_or_init(|| version))
    }

    /// The compiler and all of cargo's settings, wherever they come from.
    pub fn configuration(&self) -> Result<String> {
        Ok(serde_json::to_string(&(
            self.compiler_version()?,
            self.config()?,
        ))?)
    }

    pub(super) fn config(&self) -> Result<Config> {
        Config::load_with_cwd(&self.place.folder).context("cannot read Cargo's configuration")
    }

    /// An editor gets rustc's own messages, about the code that the user has open.
    fn passes_messages_on(&self) -> bool {
        terminal::is_output_json() && !self.is_quiet && !self.is_of_commit
    }

    fn cargo(&self, verb: Verb) -> Result<Command> {
        let args = &self.args;
        let mut command = self.place.cargo();
        command.arg(verb.name());
        if self.is_quiet {
            command.arg("--message-format=json").stderr(Stdio::null());
        } else {
            command.arg(if self.passes_messages_on() {
                "--message-format=json"
            } else {
                "--message-format=json-render-diagnostics"
            });
            command.args(terminal::has_colours().then_some("--color=always"));
            command.stderr(Stdio::piped());
            progress::ask_for_bar(&mut command);
        }
        command.arg(format!(
            "--profile={}",
            args.profile.as_deref().unwrap_or(verb.default_profile())
        ));
        // A name alone is ambiguous if a dependency has it too.
        if args.workspace || !args.package.is_empty() {
            let selected = self.selected()?;
            command.args(
                selected
                    .iter()
                    .map(|package| format!("--package={}", package.id)),
            );
        }
        command.args(
            args.features
                .iter()
                .map(|list| format!("--features={list}")),
        );
        command.args(args.jobs.map(|jobs| format!("--jobs={jobs}")));
        if let Some(triple) = &args.target {
            command.arg(format!("--target={triple}"));
        }
        if let Some(path) = &args.manifest_path {
            command.arg("--manifest-path").arg(path);
        }
        let switches = [
            ("--all-features", args.all_features),
            ("--no-default-features", args.no_default_features),
            ("--locked", args.locked),
            ("--frozen", args.frozen),
            ("--offline", args.offline),
        ];
        for (switch, is_on) in switches {
            if is_on {
                command.arg(switch);
            }
        }
        Ok(command)
    }
}

/// Returns what cargo built, and each build script's `OUT_DIR`.
fn run(
    cargo: &mut Command,
    flavour: Flavour,
    project: &Project,
) -> Result<(Vec<Artifact>, Vec<PathBuf>)> {
    cargo.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = Process::start_in_foreground(cargo).context("cannot run cargo")?;
    let messages = child.stderr.take();
    let relay = std::thread::spawn(move || messages.map(progress::relay));
    let mut artifacts = Vec::new();
    let mut generated = Vec::new();
    let mut failure = BuildFailure {
        is_unmerged: flavour != Flavour::Ordinary,
        ..BuildFailure::default()
    };
    for line in BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n') {
        let line = line?;
        // A procedural macro may print any text here.
        match serde_json::from_slice(&line) {
            Ok(Message::CompilerArtifact(artifact)) => artifacts.push(artifact),
            Ok(Message::BuildScriptExecuted(script)) => generated.push(script.out_dir.into()),
            Ok(Message::CompilerMessage(message)) => {
                failure.note(&message.message, project.root());
                // A suite's second build would only repeat the messages of its first.
                if project.passes_messages_on() && flavour != Flavour::Unmerged {
                    terminal::say_json(
                        project
                            .place
                            .with_users_paths(&String::from_utf8_lossy(&line)),
                    );
                }
            }
            _ => {}
        }
    }
    _ = relay.join();
    if child
        .wait(Duration::MAX)?
        .is_some_and(|status| status.success())
    {
        return Ok((artifacts, generated));
    }
    Err(failure.into())
}

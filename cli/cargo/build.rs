//! Builds binaries, and starts them as cargo would.

use std::env;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::{Message, TargetKind};

use super::{Project, wrapper};
use crate::terminal;

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// Exactly what the user's own cargo command builds.
    Ordinary,
    /// The same, with debug information and with no code merged.
    Unmerged,
}

pub struct Executable {
    pub package: String,
    pub target: String,
    pub path: PathBuf,
    pub package_folder: PathBuf,
    library_folders: Vec<PathBuf>,
}

impl Project {
    /// Builds the targets of one `kind` that have these `names`.
    pub fn build(&self, flavour: Flavour, kind: &TargetKind, names: &[&str]) -> Result<Vec<Executable>> {
        let mut command = self.cargo(kind);
        command.args(names.iter().map(|name| format!("--{kind}={name}")));
        let mut folder = self.target_folder.clone();
        if flavour == Flavour::Unmerged {
            terminal::status("Building", "with debug information and no merged code, to name types");
            folder.push(wrapper::FOLDER);
            wrapper::install(&mut command, &folder)?;
        }
        let mut cargo =
            command.arg("--target-dir").arg(&folder).stdout(Stdio::piped()).spawn().context("cannot run cargo")?;

        let (mut built, mut library_folders) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(BufReader::new(cargo.stdout.take().expect("it is piped"))) {
            match message? {
                Message::CompilerArtifact(artifact) if artifact.target.kind.contains(kind) => built.push(artifact),
                Message::BuildScriptExecuted(script) => {
                    let paths = script.linked_paths.iter().map(|path| {
                        PathBuf::from(path.as_str().split_once('=').map_or(path.as_str(), |(_, path)| path))
                    });
                    library_folders.extend(paths.filter(|path| path.starts_with(&folder)));
                }
                _ => {}
            }
        }
        match (cargo.wait()?.success(), flavour) {
            (true, _) => {}
            (false, Flavour::Ordinary) => bail!("the build failed. Fix the errors above, and run this again"),
            (false, Flavour::Unmerged) => bail!(
                "the build that names types failed. Fix the errors above; it also needs Rust 1.95 or later, from rustup"
            ),
        }
        let executables = built.into_iter().filter_map(|artifact| {
            let package = self.metadata.packages.iter().find(|package| package.id == artifact.package_id)?;
            let path = artifact.executable?.into_std_path_buf();
            Some(Executable {
                package: package.name.to_string(),
                target: artifact.target.name,
                package_folder: package.manifest_path.parent()?.into(),
                library_folders: library_folders.iter().cloned().chain(path.parent().map(PathBuf::from)).collect(),
                path,
            })
        });
        Ok(executables.collect())
    }

    fn cargo(&self, kind: &TargetKind) -> Command {
        let args = &self.args;
        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        let (verb, profile) = if *kind == TargetKind::Bench {
            (&["bench", "--no-run"][..], "bench")
        } else {
            (&["build"][..], "release")
        };
        command.args(verb).arg("--message-format=json-render-diagnostics");
        command.arg(format!("--profile={}", args.profile.as_deref().unwrap_or(profile)));
        command.args(args.package.iter().map(|name| format!("--package={name}")));
        command.args(args.features.iter().map(|list| format!("--features={list}")));
        command.args(args.target.iter().map(|triple| format!("--target={triple}")));
        args.manifest_path.iter().for_each(|path| _ = command.arg("--manifest-path").arg(path));
        let switches = [
            ("--workspace", args.workspace),
            ("--all-features", args.all_features),
            ("--no-default-features", args.no_default_features),
            ("--locked", args.locked),
            ("--offline", args.offline),
        ];
        command.args(switches.into_iter().filter_map(|(switch, on)| on.then_some(switch)));
        command
    }
}

impl Executable {
    pub fn command(&self, project: &Project) -> Command {
        let search = if cfg!(windows) {
            "PATH"
        } else if cfg!(target_os = "macos") {
            "DYLD_FALLBACK_LIBRARY_PATH"
        } else {
            "LD_LIBRARY_PATH"
        };
        let inherited: Vec<_> = env::var_os(search).iter().flat_map(env::split_paths).collect();
        let mut command = Command::new(&self.path);
        command.envs(env::join_paths(self.library_folders.iter().chain(&inherited)).map(|paths| (search, paths)));
        command.env("CARGO_MANIFEST_DIR", &self.package_folder).env("CARGO_PKG_NAME", &self.package);
        command.env(boxscore::runner::ROOT_VARIABLE, project.root());
        command
    }
}

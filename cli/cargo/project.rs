//! A workspace, and what was asked of it.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use boxscore_format::results::Build;
use boxscore_symbols::{Built, Reader, Workspace};
use cargo_metadata::{Metadata, MetadataCommand, Package};

use super::executable::Executable;
use crate::args::Cargo;
use crate::git::{self, Replica};

pub struct Project {
    pub(super) args: Cargo,
    pub(super) metadata: Metadata,
    pub(super) place: Place,
    /// Where the ordinary build goes. boxscore's own is inside it.
    pub target_folder: PathBuf,
    /// The folder of the user's own code, which results name files from.
    pub source_root: PathBuf,
    /// Where those files are when its binaries run, if they have moved since the build.
    pub sources_at: Option<PathBuf>,
    /// It is an earlier revision, which may lack what the command line names.
    pub is_of_commit: bool,
    /// A build prints nothing, and its failure says where the errors are.
    pub is_quiet: bool,
    pub(super) compiler_version: OnceLock<String>,
}

/// Where and how cargo is started. That decides its configuration and its toolchain.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) folder: PathBuf,
    /// It is a copy of a revision, whose build must stay apart from the user's.
    pub(super) is_copy: bool,
    /// Its toolchain file is not the one that chose this process's toolchain.
    has_own_toolchain: bool,
}

impl Place {
    pub(super) fn cargo(&self) -> Command {
        let started_by = env::var_os("CARGO").filter(|_| !self.has_own_toolchain);
        self.tool(started_by.unwrap_or_else(|| "cargo".into()).as_ref())
    }

    pub(super) fn tool(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        if self.has_own_toolchain {
            for variable in ["CARGO", "RUSTUP_TOOLCHAIN", "RUSTUP_TOOLCHAIN_SOURCE"] {
                command.env_remove(variable);
            }
        }
        if self.is_copy {
            git::forget_repository(&mut command);
        }
        command
    }
}

impl Project {
    pub const BASELINE: &str = "boxscore.baseline";

    pub fn open(args: &Cargo) -> Result<Project> {
        let place = Place {
            folder: env::current_dir()?,
            is_copy: false,
            has_own_toolchain: false,
        };
        Project::open_in(place, args.clone())
    }

    fn open_in(place: Place, args: Cargo) -> Result<Project> {
        let mut command = place.cargo();
        command.args(["metadata", "--format-version=1", "--no-deps"]);
        if let Some(path) = &args.manifest_path {
            command.arg("--manifest-path").arg(path);
        }
        let output = command.output().context("cannot run cargo")?;
        if !output.status.success() {
            bail!(
                "cannot open a Cargo project: {}\nRun this inside one, or give its Cargo.toml with --manifest-path",
                String::from_utf8_lossy(&output.stderr)
                    .trim()
                    .trim_start_matches("error: ")
            );
        }
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))?;
        let target_folder = match &args.target_dir {
            Some(folder) => std::path::absolute(folder)?,
            None => metadata.target_directory.clone().into(),
        };
        Ok(Project {
            args,
            target_folder,
            source_root: source_root(&metadata),
            sources_at: None,
            is_of_commit: false,
            is_quiet: false,
            compiler_version: OnceLock::new(),
            metadata,
            place,
        })
    }

    /// An empty copy of its repository.
    pub fn copy(&self) -> Result<Replica> {
        self.with_lock_file(Replica::of(self.root(), &self.target_folder)?)
    }

    fn with_lock_file(&self, copy: Replica) -> Result<Replica> {
        // Otherwise each side would choose its own dependencies, on every run.
        if !self.root().join("Cargo.lock").exists() {
            let mut cargo = self.place.cargo();
            cargo
                .args(["generate-lockfile", "--manifest-path"])
                .arg(self.root().join("Cargo.toml"));
            cargo.args(self.args.offline.then_some("--offline"));
            cargo.args((self.args.locked || self.args.frozen).then_some("--locked"));
            cargo.status().context("cannot run cargo")?;
        }
        Ok(copy)
    }

    /// Whether it depends on a package by a path that leaves its repository.
    pub fn uses_package_outside(&self, copy: &Replica) -> bool {
        path_dependencies(&self.metadata).any(|path| copy.path_of(path).is_none())
    }

    /// The same packages as a copy holds them now, with that version's own configuration.
    pub fn in_copy(&self, copy: &Replica) -> Result<Project> {
        let root = copy
            .path_of(self.root())
            .context("the workspace is outside its git repository")?;
        // Without a committed lock file, both sides still get the same dependencies.
        if !root.join("Cargo.lock").exists() {
            _ = std::fs::copy(self.root().join("Cargo.lock"), root.join("Cargo.lock"));
        }
        copy.prepare_build()?;
        let folder = match copy.path_of(&self.place.folder) {
            Some(folder) if folder.is_dir() => folder,
            Some(_) => root.clone(),
            None => self.place.folder.clone(),
        };
        let is_forced = env::var("RUSTUP_TOOLCHAIN_SOURCE")
            .is_ok_and(|source| source == "cli" || source == "env");
        let has_own_toolchain =
            !is_forced && toolchain_file(&folder) != toolchain_file(&self.place.folder);
        let place = Place {
            folder,
            is_copy: true,
            has_own_toolchain,
        };
        let args = Cargo {
            manifest_path: Some(root.join("Cargo.toml")),
            package: Vec::new(),
            ..self.args.clone()
        };

        let mut project = Project::open_in(place, args)?;
        project.target_folder = copy.build_folder.clone();
        if !self.args.workspace {
            let mut names = self.selected_names()?;
            names.retain(|name| project.member(name).is_ok());
            project.args.package = Vec::from_iter(names);
        }
        Ok(project)
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Where the baseline is when no other is named.
    pub fn baseline_path(&self) -> PathBuf {
        self.root().join(Project::BASELINE)
    }

    /// What is known about its ordinary build, or else about the one that made `unmerged`.
    pub fn workspace(&self, unmerged: Option<&Executable>) -> Workspace {
        Workspace {
            root: Some(self.source_root.clone()),
            sources_at: self.sources_at.clone(),
            generated: unmerged.map_or(Vec::new(), |binary| binary.build.generated.clone()),
            built: unmerged.map_or(Built::Optimised, |_| Built::ByBoxscore),
            is_proved: false,
        }
    }

    pub fn members(&self) -> Vec<&Package> {
        self.metadata.workspace_packages()
    }

    /// The packages that cargo picks.
    pub fn selected(&self) -> Result<Vec<&Package>> {
        match (self.args.workspace, &self.args.package[..]) {
            (true, _) => {
                let mut members = self.metadata.workspace_packages();
                members.retain(|member| !self.args.exclude.contains(&member.name));
                Ok(members)
            }
            (false, []) => Ok(self.metadata.workspace_default_packages()),
            (false, names) => names.iter().map(|name| self.member(name)).collect(),
        }
    }

    fn selected_names(&self) -> Result<BTreeSet<String>> {
        Ok(self
            .selected()?
            .iter()
            .map(|package| package.name.to_string())
            .collect())
    }

    fn member(&self, name: &str) -> Result<&Package> {
        let members = self.metadata.workspace_packages();
        members
            .iter()
            .copied()
            .find(|package| package.name == name)
            .ok_or_else(|| {
                let names: Vec<_> = members
                    .iter()
                    .map(|package| package.name.as_str())
                    .collect();
                anyhow!(
                    "the workspace has no package {name:?}. It has: {}",
                    names.join(", ")
                )
            })
    }

    /// In the workspace's root, with no package chosen, also takes in these members.
    pub fn widen_to(&mut self, packages: &BTreeSet<&str>) -> Result<()> {
        if self.args.workspace || !self.args.package.is_empty() || !self.is_opened_at_root() {
            return Ok(());
        }
        let mut names = self.selected_names()?;
        let count = names.len();
        names.extend(
            packages
                .iter()
                .filter(|name| self.member(name).is_ok())
                .map(|&name| name.into()),
        );
        if names.len() > count {
            self.args.package = Vec::from_iter(names);
        }
        Ok(())
    }

    fn is_opened_at_root(&self) -> bool {
        let mut manifests = self
            .place
            .folder
            .ancestors()
            .map(|folder| folder.join("Cargo.toml"));
        let manifest = self
            .args
            .manifest_path
            .clone()
            .or_else(|| manifests.find(|path| path.is_file()));
        let real = manifest.and_then(|path| path.canonicalize().ok());
        real == self.root().join("Cargo.toml").canonicalize().ok()
    }

    /// Adds what only cargo knows to what a binary said about itself.
    pub fn describe(&self, build: Build, default_profile: &str) -> Build {
        let mut features = vec![if self.args.no_default_features {
            "no default"
        } else {
            "default"
        }];
        let named = self
            .args
            .features
            .iter()
            .flat_map(|list| list.split([',', ' ']));
        features.extend(
            named
                .filter(|feature| !feature.is_empty())
                .collect::<BTreeSet<_>>(),
        );
        if self.args.all_features {
            features = vec!["all"];
        }
        Build {
            profile: self.args.profile().unwrap_or(default_profile).into(),
            features: features.join(" + "),
            ..build
        }
    }
}

/// A reader for the recordings of a program.
pub fn reader(workspace: Workspace) -> Reader {
    Reader::new(workspace, crate::files::map_program)
}

fn path_dependencies(metadata: &Metadata) -> impl Iterator<Item = &Path> {
    let dependencies = metadata
        .packages
        .iter()
        .flat_map(|package| &package.dependencies);
    dependencies.filter_map(|dependency| Some(dependency.path.as_ref()?.as_std_path()))
}

/// The workspace's folder, or the repository's if the workspace uses a package from elsewhere in it.
fn source_root(metadata: &Metadata) -> PathBuf {
    let root = metadata.workspace_root.as_std_path();
    let outside =
        Vec::from_iter(path_dependencies(metadata).filter(|path| !path.starts_with(root)));
    if outside.is_empty() {
        return root.into();
    }
    let depth = git::prefix(root).map_or(0, |prefix| prefix.matches('/').count());
    let top = root.ancestors().nth(depth);
    let has_one = |top: &&Path| outside.iter().any(|path| path.starts_with(top));
    top.filter(has_one).unwrap_or(root).into()
}

/// The text of the file that rustup would choose a toolchain by.
fn toolchain_file(folder: &Path) -> Option<Vec<u8>> {
    let mut files = folder.ancestors().flat_map(|folder| {
        [
            folder.join("rust-toolchain"),
            folder.join("rust-toolchain.toml"),
        ]
    });
    files.find_map(|file| std::fs::read(file).ok())
}

/// The one among `packages` whose folder is nearest around `file`.
pub fn package_with<'a>(
    packages: impl IntoIterator<Item = &'a Package>,
    file: &Path,
) -> Option<&'a Package> {
    let has_it = |package: &&Package| {
        package
            .manifest_path
            .parent()
            .is_some_and(|folder| file.starts_with(folder))
    };
    let holders = packages.into_iter().filter(has_it);
    holders.max_by_key(|package| package.manifest_path.as_str().len())
}

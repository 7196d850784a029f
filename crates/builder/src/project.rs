//! A Cargo workspace, with the packages and options that the user chose.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use boxscore_replica::git;
use boxscore_symbols::{Built, Reader, Workspace};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use wildmatch::WildMatch;

use super::executable::Executable;
use super::place::Place;
use crate::Options;

/// A Cargo workspace, in the user's checkout or in the private copy.
pub struct Project {
    pub(super) args: Options,
    pub(super) metadata: Metadata,
    pub(super) place: Place,
    /// Cargo's target folder. boxscore's own builds go into folders inside it.
    pub target_folder: PathBuf,
    /// The folder of the user's own code. The file names in results are relative to it.
    pub source_root: PathBuf,
    /// Whether this is a version other than the working tree. If so, it may lack a package or a
    /// target that the command line names.
    pub is_of_commit: bool,
    /// Whether builds print nothing. A failed build then lists its errors in a `BuildFailure`.
    pub is_quiet: bool,
    /// Whether this version has any of the packages that the user has chosen.
    pub(super) has_selection: bool,
    pub(super) compiler_version: OnceLock<String>,
}

impl Project {
    /// The default name of the baseline file, which holds the saved figures that a check compares
    /// with.
    pub const BASELINE: &str = "boxscore.baseline";

    /// The workspace that cargo finds from the current folder.
    pub fn open(args: &Options) -> Result<Project> {
        let folder = env::current_dir()?;
        Project::open_in(Place { folder, copy: None }, args.clone())
    }

    pub(super) fn open_in(place: Place, args: Options) -> Result<Project> {
        let mut command = place.cargo();
        command.args(["metadata", "--format-version=1", "--no-deps"]);
        if let Some(path) = &args.manifest_path {
            command.arg("--manifest-path").arg(path);
        }
        let output = command.output().context("cannot run cargo")?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "cannot open a Cargo project: {}\nRun this inside one, or give its Cargo.toml with --manifest-path",
            errors.trim().trim_start_matches("error: ")
        );
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))?;
        let target_folder = match &args.target_dir {
            Some(folder) => std::path::absolute(folder)?,
            None => metadata.target_directory.clone().into(),
        };
        Ok(Project {
            args,
            target_folder,
            source_root: source_root(&metadata),
            is_of_commit: false,
            is_quiet: false,
            has_selection: true,
            compiler_version: OnceLock::new(),
            metadata,
            place,
        })
    }

    /// The folder of the workspace's own `Cargo.toml`.
    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// The path of the baseline file, unless the user names another.
    pub fn baseline_path(&self) -> PathBuf {
        self.root().join(Project::BASELINE)
    }

    /// What a `Reader` of recordings needs to know about a program's source and build.
    /// `unmerged` is the program, if boxscore built it with the merging of identical code turned
    /// off. Pass `None` for a program from the project's ordinary build.
    pub fn workspace(&self, unmerged: Option<&Executable>) -> Workspace {
        Workspace {
            root: Some(self.source_root.clone()),
            generated: unmerged.map_or(Vec::new(), |binary| binary.build.generated.clone()),
            built: unmerged.map_or(Built::Optimised, |_| Built::ByBoxscore),
            is_proved: false,
        }
    }

    /// Every package of the workspace, whether it was chosen or not.
    pub fn members(&self) -> Vec<&Package> {
        self.metadata.workspace_packages()
    }

    /// The packages that `-p`, `--workspace` and `--exclude` choose, or else cargo's default
    /// members. Fails if `-p` names no member.
    pub fn selected(&self) -> Result<Vec<&Package>> {
        let (workspace, package) = (self.args.workspace, &self.args.package);
        if !workspace && package.is_empty() {
            return Ok(self.metadata.workspace_default_packages());
        }
        let mut members = self.members();
        for spec in package {
            ensure!(
                members.iter().any(|member| is_named_by(member, spec)),
                "the workspace has no package {spec:?}. It has: {}",
                Vec::from_iter(members.iter().map(|member| member.name.as_str())).join(", ")
            );
        }
        let is_among =
            |member, specs: &[String]| specs.iter().any(|spec| is_named_by(member, spec));
        members.retain(|member| workspace || is_among(member, package));
        members.retain(|member| !is_among(member, &self.args.exclude));
        Ok(members)
    }

    /// Adds the members with these names to the packages that cargo picks. It does so only in the
    /// workspace's root, and only if the user has chosen no package.
    pub fn widen_to(&mut self, names: &BTreeSet<&str>) -> Result<()> {
        if self.args.workspace || !self.args.package.is_empty() || !self.is_opened_at_root() {
            return Ok(());
        }
        let (usual, mut wanted) = (self.selected()?, self.members());
        wanted.retain(|member| usual.contains(member) || names.contains(member.name.as_str()));
        if wanted.len() > usual.len() {
            self.args.package = wanted
                .iter()
                .map(|member| member.name.to_string())
                .collect();
        }
        Ok(())
    }

    fn is_opened_at_root(&self) -> bool {
        let folders = self.place.folder.ancestors();
        let nearest = folders
            .map(|folder| folder.join("Cargo.toml"))
            .find(|path| path.is_file());
        let manifest = self.args.manifest_path.clone().or(nearest);
        let real = manifest.and_then(|path| path.canonicalize().ok());
        real == self.root().join("Cargo.toml").canonicalize().ok()
    }
}

/// Whether `spec` is the package's name, its `name@version`, a pattern for its name, or its id.
fn is_named_by(package: &Package, spec: &str) -> bool {
    let (name, version) = spec.split_once(['@', ':']).unwrap_or((spec, ""));
    let has_version =
        version.is_empty() || format!("{}.", package.version).starts_with(&format!("{version}."));
    package.id.repr == spec || (WildMatch::new(name).matches(&package.name) && has_version)
}

/// A `Reader`, which turns the addresses in a program's recordings into functions, lines and types.
pub fn reader(workspace: Workspace) -> Reader {
    Reader::new(workspace, boxscore_host::files::map_program)
}

/// The folder that holds the user's own code. That is the workspace's folder, or the repository's
/// if the workspace has a path dependency elsewhere in the repository.
fn source_root(metadata: &Metadata) -> PathBuf {
    let root = metadata.workspace_root.as_std_path();
    let dependencies = metadata
        .packages
        .iter()
        .flat_map(|package| &package.dependencies);
    let paths = dependencies.filter_map(|dependency| dependency.path.as_ref());
    let outside = Vec::from_iter(paths.filter(|path| !path.starts_with(root)));
    if outside.is_empty() {
        return root.into();
    }
    let depth = git::prefix(root).map_or(0, |prefix| prefix.matches('/').count());
    let top = root.ancestors().nth(depth);
    let has_one = |top: &&Path| outside.iter().any(|path| path.starts_with(top));
    top.filter(has_one).unwrap_or(root).into()
}

/// The innermost of `packages` whose folder holds `file`. `None` if no package holds it.
pub fn package_with<'a>(
    packages: impl IntoIterator<Item = &'a Package>,
    file: &Path,
) -> Option<&'a Package> {
    let has_it = |package: &&Package| {
        let folder = package.manifest_path.parent();
        folder.is_some_and(|folder| file.starts_with(folder))
    };
    let holders = packages.into_iter().filter(has_it);
    holders.max_by_key(|package| package.manifest_path.as_str().len())
}

//! A workspace, and what was asked of it.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use boxscore_format::results::Build;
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
    /// Where the ordinary build goes. boxscore's own is inside it.
    pub target_folder: PathBuf,
    /// The folder of the user's own code, which results name files from.
    pub source_root: PathBuf,
    /// It is an earlier revision, which may lack what the command line names.
    pub is_of_commit: bool,
    /// A build prints nothing, and its failure says where the errors are.
    pub is_quiet: bool,
    pub(super) compiler_version: OnceLock<String>,
}

impl Project {
    /// The usual name of the baseline's file.
    pub const BASELINE: &str = "boxscore.baseline";

    /// The workspace that cargo finds from the current folder.
    pub fn open(args: &Options) -> Result<Project> {
        Project::open_in(Place::of_user(env::current_dir()?), args.clone())
    }

    pub(super) fn open_in(place: Place, args: Options) -> Result<Project> {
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
            is_of_commit: false,
            is_quiet: false,
            compiler_version: OnceLock::new(),
            metadata,
            place,
        })
    }

    /// The folder of the workspace's own `Cargo.toml`.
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
            generated: unmerged.map_or(Vec::new(), |binary| binary.build.generated.clone()),
            built: unmerged.map_or(Built::Optimised, |_| Built::ByBoxscore),
            is_proved: false,
        }
    }

    /// Every package of the workspace, whether it was chosen or not.
    pub fn members(&self) -> Vec<&Package> {
        self.metadata.workspace_packages()
    }

    /// The packages that cargo picks.
    pub fn selected(&self) -> Result<Vec<&Package>> {
        let Options {
            workspace,
            package,
            exclude,
            ..
        } = &self.args;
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
        members.retain(|member| {
            (*workspace || is_among(member, package)) && !is_among(member, exclude)
        });
        Ok(members)
    }

    fn selected_names(&self) -> Result<BTreeSet<String>> {
        let selected = self.selected()?;
        Ok(selected
            .iter()
            .map(|package| package.name.to_string())
            .collect())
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
                .filter(|&&name| self.members().iter().any(|member| member.name == name))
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
            profile: self
                .args
                .profile
                .as_deref()
                .unwrap_or(default_profile)
                .into(),
            features: features.join(" + "),
            ..build
        }
    }
}

/// Whether `spec` is the package's name, its `name@version`, a pattern for its name, or its id.
fn is_named_by(package: &Package, spec: &str) -> bool {
    let (name, version) = spec.split_once(['@', ':']).unwrap_or((spec, ""));
    let has_version =
        version.is_empty() || format!("{}.", package.version).starts_with(&format!("{version}."));
    package.id.repr == spec || (WildMatch::new(name).matches(&package.name) && has_version)
}

/// A reader for the recordings of a program.
pub fn reader(workspace: Workspace) -> Reader {
    Reader::new(workspace, boxscore_host::files::map_program)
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

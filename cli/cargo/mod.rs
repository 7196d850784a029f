//! Talks to cargo about the user's workspace.

mod build;
pub mod suites;
pub mod wrapper;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use boxscore::results::Build;
pub use build::{Executable, Flavour};
use cargo_metadata::{Metadata, MetadataCommand, Package};

use crate::args::Cargo;

pub struct Project {
    args: Cargo,
    metadata: Metadata,
    /// Where the ordinary build goes. boxscore's own is inside it.
    pub target_folder: PathBuf,
}

impl Project {
    pub fn open(args: &Cargo) -> Result<Project> {
        let mut command = MetadataCommand::new();
        args.manifest_path.iter().for_each(|path| _ = command.manifest_path(path));
        let metadata = command.no_deps().exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => anyhow!(
                "cannot open a Cargo project: {}\nRun this inside one, or give its Cargo.toml with --manifest-path",
                stderr.trim().trim_start_matches("error: ")
            ),
            other => anyhow!(other).context("cannot run cargo"),
        })?;
        Ok(Project { args: args.clone(), target_folder: metadata.target_directory.clone().into(), metadata })
    }

    /// The same selection in another copy of the workspace, built in a folder of its own.
    pub fn at(&self, root: &Path) -> Result<Project> {
        let package = self.selected()?.iter().map(|package| package.name.to_string()).collect();
        let package = if self.args.workspace { Vec::new() } else { package };
        let project =
            Project::open(&Cargo { manifest_path: Some(root.join("Cargo.toml")), package, ..self.args.clone() })?;
        Ok(Project { target_folder: self.target_folder.join("boxscore-revision"), ..project })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// The packages that cargo would pick.
    pub fn selected(&self) -> Result<Vec<&Package>> {
        let members = self.metadata.workspace_packages();
        let named = |name: &String| {
            members.iter().copied().find(|package| package.name == name.as_str()).ok_or_else(|| {
                let names: Vec<_> = members.iter().map(|package| package.name.as_str()).collect();
                anyhow!("the workspace has no package {name:?}. It has: {}", names.join(", "))
            })
        };
        match (self.args.workspace, &self.args.package[..]) {
            (true, _) => Ok(members),
            (false, []) => Ok(self.metadata.workspace_default_packages()),
            (false, names) => names.iter().map(named).collect(),
        }
    }

    fn features(&self) -> BTreeSet<&str> {
        self.args
            .features
            .iter()
            .flat_map(|list| list.split([',', ' ']))
            .filter(|feature| !feature.is_empty())
            .collect()
    }

    /// Adds what only cargo knows to what a binary said about itself.
    pub fn describe(&self, build: Build, default_profile: &str) -> Build {
        let defaults = if self.args.no_default_features { "no default" } else { "default" };
        let features =
            if self.args.all_features { vec!["all"] } else { [defaults].into_iter().chain(self.features()).collect() };
        Build {
            profile: self.args.profile.as_deref().unwrap_or(default_profile).into(),
            features: features.join(" + "),
            ..build
        }
    }
}

//! The dependencies whose version differs between two lock files.

use std::collections::{BTreeMap, BTreeSet};

use boxscore_format::{Frame, Place};
use serde::Deserialize;

/// A dependency that has gone from one version to another.
pub(super) struct Upgrade {
    name: String,
    /// Such as `The dependency url went from 2.4.0 to 2.5.0`.
    pub(super) text: String,
    /// The line of the later lock file that names the dependency.
    pub(super) place: Place,
}

#[derive(Deserialize)]
struct LockFile {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: toml::Spanned<String>,
    version: String,
    /// The registry or repository that the package is from. `None` for the user's own packages.
    source: Option<String>,
}

impl Locked {
    /// The version to show, or `None` for the user's own packages. For a git dependency the start
    /// of the commit hash is added, since its code can change while its version stays the same.
    fn version(&self) -> Option<String> {
        Some(match self.source.as_ref()?.rsplit_once('#') {
            Some((_, commit)) => {
                format!("{} ({})", self.version, commit.get(..8).unwrap_or(commit))
            }
            None => self.version.clone(),
        })
    }
}

/// The dependencies that changed version between two texts of the lock file at `path`.
pub(super) fn between(path: &str, before: &str, after: &str) -> Vec<Upgrade> {
    let [old, new] = [before, after]
        .map(|text| toml::from_str(text).map_or(Vec::new(), |file: LockFile| file.package));
    let versions = |packages: &[Locked]| {
        let mut all = BTreeMap::<String, BTreeSet<String>>::new();
        for package in packages {
            let name = package.name.get_ref().clone();
            all.entry(name).or_default().extend(package.version());
        }
        all
    };
    let (earlier, later) = (versions(&old), versions(&new));
    let upgrade = |package: &Locked| {
        let name = package.name.get_ref();
        let old_versions = earlier.get(name)?;
        let version = package.version().filter(|it| !old_versions.contains(it))?;
        let line = after[..package.name.span().start].matches('\n').count() + 1;
        let replaced = old_versions.difference(&later[name]).last()?;
        Some(Upgrade {
            name: name.clone(),
            text: format!("The dependency {name} went from {replaced} to {version}"),
            place: Place::new(path, line as u32),
        })
    };
    new.iter().filter_map(upgrade).collect()
}

impl Upgrade {
    /// Whether `frame` is in this dependency's code, going by the crate in the function's name or
    /// by the folder of its source file.
    pub(super) fn has(&self, frame: &Frame) -> bool {
        let crate_name = frame.function.split_once("::").map(|(name, _)| name);
        crate_name == Some(&self.name.replace('-', "_")) || frame.package() == Some(&self.name)
    }
}

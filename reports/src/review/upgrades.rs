//! The dependencies whose version differs between two lock files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use boxscore_format::Place;
use serde::Deserialize;

/// A dependency that has gone from one version to another.
pub(super) struct Upgrade {
    name: String,
    before: String,
    after: String,
    /// Where the later lock file has it.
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
    /// A package of the user's own has none.
    source: Option<String>,
}

impl Locked {
    /// A dependency from git can change and keep its version.
    fn version(&self) -> Option<String> {
        Some(match self.source.as_ref()?.rsplit_once('#') {
            Some((_, commit)) => {
                format!("{} ({})", self.version, commit.get(..8).unwrap_or(commit))
            }
            None => self.version.clone(),
        })
    }
}

/// `path` names the lock file, and the texts are its two versions.
pub(super) fn between(path: &str, before: &str, after: &str) -> Vec<Upgrade> {
    let [old, new] = [before, after]
        .map(|text| toml::from_str(text).map_or(Vec::new(), |file: LockFile| file.package));
    let versions = |packages: &[Locked]| {
        let mut all = BTreeMap::<String, BTreeSet<String>>::new();
        for package in packages {
            all.entry(package.name.get_ref().clone())
                .or_default()
                .extend(package.version());
        }
        all
    };
    let (earlier, later) = (versions(&old), versions(&new));
    let upgrade = |package: &Locked| {
        let name = package.name.get_ref();
        let version = package
            .version()
            .filter(|version| earlier.get(name).is_some_and(|all| !all.contains(version)))?;
        Some(Upgrade {
            before: earlier[name].difference(&later[name]).last()?.clone(),
            name: name.clone(),
            after: version,
            place: Place {
                file: path.into(),
                line: after[..package.name.span().start].matches('\n').count() as u32 + 1,
            },
        })
    };
    new.iter().filter_map(upgrade).collect()
}

impl Upgrade {
    /// Whether it has a frame's crate, or else the folder that the frame's file is in.
    pub(super) fn is_of(&self, crate_name: &str, folder: Option<&str>) -> bool {
        let is_folder = |version: &String| folder == Some(&format!("{}-{version}", self.name));
        self.name.replace('-', "_") == crate_name
            || is_folder(&self.before)
            || is_folder(&self.after)
    }
}

impl fmt::Display for Upgrade {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "The dependency {} went from {} to {}",
            self.name, self.before, self.after
        )
    }
}

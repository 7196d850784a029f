//! The figures of commits that have been measured here.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use boxscore_format::results::Results;
use serde::{Deserialize, Serialize};

use crate::files;

const MOST_COMMITS: usize = 50;

pub(super) struct Cache {
    pub folder: PathBuf,
    /// A hash of what was asked for, and of the compiler. Other figures are of no use.
    pub question: String,
    /// A hash of all else that could move a figure.
    pub conditions: String,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    conditions: String,
    results: Results,
}

impl Cache {
    fn path(&self, commit: &str) -> PathBuf {
        self.folder.join(format!("{commit}-{}.json", self.question))
    }

    /// Also says whether they were measured under today's conditions.
    pub fn get(&self, commit: &str) -> Option<(Results, bool)> {
        let saved: Saved = serde_json::from_slice(&fs::read(self.path(commit)).ok()?).ok()?;
        Some((saved.results, saved.conditions == self.conditions))
    }

    pub fn put(&self, commit: &str, results: &Results) -> Result<()> {
        let scenarios = results
            .scenarios
            .iter()
            .map(|scenario| scenario.without_sites());
        let saved = Saved {
            conditions: self.conditions.clone(),
            results: Results {
                format: results.format,
                build: results.build.clone(),
                selection: results.selection.clone(),
                scenarios: scenarios.collect(),
                ..Results::default()
            },
        };
        files::write_output(&self.path(commit), serde_json::to_vec(&saved)?)?;
        remove_oldest(&self.folder);
        Ok(())
    }
}

fn remove_oldest(folder: &Path) {
    let mut paths = Vec::from_iter(
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path()),
    );
    paths.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    for path in paths.iter().rev().skip(MOST_COMMITS) {
        _ = fs::remove_file(path);
    }
}

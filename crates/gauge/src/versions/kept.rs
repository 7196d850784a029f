//! A cache of the figures of measured versions, so that a check need not run the tests of its base
//! revision again.
//!
//! Cached figures only stand in for the first run. They can show that a test is unchanged, but any
//! difference from them is measured again on both the old and the new code.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use boxscore_format::results::{Results, ScenarioResult};
use boxscore_host::{files, hash};

const MOST_VERSIONS: usize = 20;

/// A shell changes these variables with every command, so they are left out of the key.
const VOLATILE: [&str; 3] = ["_", "OLDPWD", "SHLVL"];

/// The cache file for one version's figures.
pub(super) struct Kept(PathBuf);

impl Kept {
    /// The cache file for `key`, which must cover every file of the version and every option. The
    /// environment, the number of cores and this build of boxscore are added to the key here.
    pub fn at(build_folder: &Path, key: impl std::hash::Hash) -> Kept {
        let mut environment = Vec::from_iter(std::env::vars_os());
        environment.retain(|(name, _)| !VOLATILE.iter().any(|volatile| name == volatile));
        environment.sort();
        let cores = std::thread::available_parallelism().ok();
        let name = hash::with_this_program((key, environment, cores));
        Kept(build_folder.join("figures").join(name))
    }

    pub fn get(&self) -> Option<Results> {
        let results = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        // The oldest cache files are removed first, so this one is marked as just used.
        let file = fs::File::options().write(true).open(&self.0);
        _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
        Some(results)
    }

    /// Widens the cached range of each test whose figures varied in `runs`, so that the next check
    /// need not rerun the test for noise that is already known.
    pub fn note_noise(&self, runs: &Results) -> Result<()> {
        let noisy = runs.finished().filter(|test| test.unstable.is_some());
        let noisy = HashMap::<_, _>::from_iter(noisy.map(|test| (&test.name, test)));
        let Some(mut results) = (!noisy.is_empty()).then(|| self.get()).flatten() else {
            return Ok(());
        };
        for test in &mut results.scenarios {
            if let Some(other) = noisy.get(&test.name) {
                test.widen(other);
            }
        }
        self.put(&results)
    }

    /// Caches the figures of `results`, unless a test failed there, since it may pass next time.
    pub fn put(&self, results: &Results) -> Result<()> {
        if results.finished().count() < results.scenarios.len() {
            return Ok(());
        }
        let scenarios = results.scenarios.iter();
        let figures = Results {
            format: results.format,
            build: results.build.clone(),
            selection: results.selection.clone(),
            scenarios: scenarios.map(ScenarioResult::without_sites).collect(),
            ..Results::default()
        };
        files::write_output(&self.0, serde_json::to_vec(&figures)?)?;

        let entries = fs::read_dir(self.0.with_file_name(""))?.flatten();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
        paths.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        for path in paths.iter().rev().skip(MOST_VERSIONS) {
            _ = fs::remove_file(path);
        }
        Ok(())
    }
}

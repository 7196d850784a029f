//! Keeps the lines of each command's last profile, so that the next one can say what has changed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use boxscore_format::results::{FORMAT, Results};
use boxscore_host::{hash, user_cache};

use crate::stored;

/// The file that holds the last profile of one command.
///
/// The file's name is a hash of the program's arguments, from which a short secret could be guessed.
/// Reports get shared, so the file is never in their folder.
pub struct LastProfile(PathBuf);

impl LastProfile {
    /// The file is in cargo's target folder, or in the user's cache for a program that has no project.
    /// Two commands are the same if they run one file with the same arguments, from one folder.
    pub fn of(
        target_folder: Option<&Path>,
        program: &Path,
        arguments: &[OsString],
    ) -> Option<Self> {
        let folder = match target_folder {
            Some(folder) => folder.join("boxscore-profiles"),
            None => user_cache::private_folder("profiles")?,
        };
        let name = hash::of((program, arguments, std::env::current_dir().ok()));
        Some(LastProfile(folder.join(name + ".json")))
    }

    /// Keeps `results` for the next time, and returns those that they replace. A file that cannot be
    /// read or written costs only the comparison, so that is no error.
    pub fn swap(&self, results: &Results) -> Option<Results> {
        let last = stored::read_results(&self.0).ok();
        let lines = Results {
            format: FORMAT,
            scenarios: results.scenarios.iter().map(|it| it.by_origin()).collect(),
            sources: results.sources.clone(),
            ..Results::default()
        };
        _ = stored::write_results(&self.0, &lines);
        last
    }
}

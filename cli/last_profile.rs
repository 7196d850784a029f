//! Saves the figures of each source line from a command's last profile, so that the next profile of
//! that command can say what has changed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use boxscore_format::results::{FORMAT, Results};
use boxscore_host::{hash, user_cache};

use crate::stored;

/// The file that holds the last profile of one command.
///
/// The file's name is a hash that covers the program's arguments, so a short secret among them
/// could be guessed from the name. For that reason the file is never in the folder of reports,
/// which people share.
pub struct LastProfile(PathBuf);

impl LastProfile {
    /// Names the file for a command, by its program, its arguments and the current folder. It is in
    /// cargo's target folder, or else in the user's cache. `None` if that cache cannot be made.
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

    /// Saves `results` for the next time, and returns the previous results, or `None` if there are
    /// none to read. A failure to read or write loses only the comparison, so it is no error.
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

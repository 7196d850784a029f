//! Keeps the lines of each command's last profile, so that the next one can say what has changed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use boxscore_format::results::{FORMAT, Results};
use boxscore_host::hash;

use crate::stored;

/// It stands beside the folder of reports, since the names in it are made from a program's
/// arguments, and reports get shared.
const FOLDER: &str = "boxscore-profiles";

pub struct LastProfile(PathBuf);

impl LastProfile {
    /// Two commands are the same if they run one file with the same arguments, from one folder.
    pub fn of(target_folder: &Path, program: &Path, arguments: &[OsString]) -> LastProfile {
        let name = hash::of((program, arguments, std::env::current_dir().ok()));
        LastProfile(target_folder.join(FOLDER).join(name + ".json"))
    }

    /// Keeps `results` for the next time, and returns those that they replace.
    pub fn swap(&self, results: &Results) -> Result<Option<Results>> {
        // One that cannot be read is only replaced.
        let last = stored::read_results(&self.0).ok();
        let lines = Results {
            format: FORMAT,
            scenarios: results.scenarios.iter().map(|it| it.by_origin()).collect(),
            sources: results.sources.clone(),
            ..Results::default()
        };
        stored::write_results(&self.0, &lines)?;
        Ok(last)
    }
}

//! One temporary folder for all that a run needs for a moment.

use std::sync::Mutex;

use anyhow::{Context, Result};
use boxscore_runner::process::TempFolder;
use tempfile::TempDir;

/// It has a janitor, which is too slow to start for each test.
static FOLDER: Mutex<Option<TempFolder>> = Mutex::new(None);

/// A new private folder. It goes when it is dropped, or when this program is killed.
pub fn new_folder() -> Result<TempDir> {
    let make = || {
        let mut held = FOLDER.lock().expect("no holder panics");
        let parent = match &mut *held {
            Some(folder) => folder,
            none => none.insert(TempFolder::new()?),
        };
        tempfile::tempdir_in(parent.path())
    };
    make().context("cannot make a temporary folder")
}

/// For the end of the program.
pub fn remove() {
    drop(FOLDER.lock().map(|mut held| held.take()));
}

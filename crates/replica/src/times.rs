//! Chooses modification times for the files of the private copy, so that cargo rebuilds just what
//! has changed.
//!
//! Cargo rebuilds a crate if one of its files is newer than its last build. The copy is made anew
//! for each check, so each file gets the time at which its present content was first built.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use boxscore_host::files;
use boxscore_host::hash::number as hash;

use crate::references::Closed;
use crate::tree::{Kind, Node};

/// Maps the hash of a path to a hash of its state (see `states`), and the time at which that state
/// was first seen.
type Entries = HashMap<u64, (u64, SystemTime)>;

pub(crate) struct Times {
    /// Where the times are kept from one check to the next.
    file: PathBuf,
    entries: Entries,
    now: SystemTime,
}

impl Times {
    /// Reads the saved times and deletes `file`, and gives each changed file of `closed` a new
    /// time. Until [`keep`](Self::keep) saves them again, a later check finds no times and rebuilds
    /// everything, so a build that is killed cannot leave wrong times behind.
    pub(crate) fn take(file: PathBuf, closed: &Closed) -> Times {
        let saved = fs::read(&file).unwrap_or_default();
        _ = fs::remove_file(&file);
        let earlier: Entries = serde_json::from_slice(&saved).unwrap_or_default();
        let now = SystemTime::now();
        let entry = |(path, state)| match earlier.get(&hash(path)) {
            Some(&(known, time)) if known == state => (hash(path), (state, time)),
            _ => (hash(path), (state, now)),
        };
        Times {
            entries: states(closed).into_iter().map(entry).collect(),
            file,
            now,
        }
    }

    pub(crate) fn of(&self, path: &Path) -> SystemTime {
        self.entries
            .get(&hash(path))
            .map_or(self.now, |&(_, time)| time)
    }

    pub(crate) fn keep(&self) -> Result<()> {
        files::write_output(&self.file, serde_json::to_vec(&self.entries)?)
    }
}

/// For each path, a hash that changes whenever cargo must treat the path as modified.
fn states(closed: &Closed) -> HashMap<&Path, u64> {
    let tree = &closed.tree;
    // Cargo reads the time of a link's target, so it would not notice that the link points elsewhere.
    // Every file therefore counts as changed when any link changes.
    let links = tree.identity_of(|node| matches!(node, Node::Link(_)));
    // An ignored file may be what a build script wrote for another version. So build scripts count
    // as changed when any ignored file changes.
    let locals = tree.identity_of(|node| node.is_of(Kind::Local));

    let mut states = HashMap::new();
    for (path, node) in &tree.nodes {
        states.insert(path.as_path(), hash((node.identity(), links)));
        // A folder changes when it gains or loses an entry.
        if let Some(folder) = path.parent().and_then(|folder| states.get_mut(folder)) {
            *folder = hash((*folder, path));
        }
    }
    for script in &closed.build_scripts {
        if let Some(state) = states.get_mut(script.as_path()) {
            *state = hash((*state, locals));
        }
    }
    states
}

//! Reads from git, without changing the checkout, its index or its repository.

mod files;
mod log;

pub use boxscore_replica::git::{DEEPEN, commit, has_changes, prefix, refusal};
pub use files::{changed_sources, read_each};
pub use log::{
    accepting_commit, commits_of_file, describe, is_ancestor, is_cut_off, is_shallow,
    last_commit_of, merge_base, on_the_way, since,
};

//! Reads from git, without changing the checkout, its index or its repository.

mod command;
mod copy;
mod files;
mod log;

pub use command::{DEEPEN, commit, forget_repository, prefix, refusal};
pub use copy::Copy;
pub use files::{changed_sources, read_each};
pub use log::{
    commits_of_file, describe, has_changes, is_ancestor, is_cut_off, is_shallow, last_commit_of,
    merge_base, on_the_way, since,
};

//! Reads from git, without changing the checkout, its index or its repository.

mod checkout;
mod command;
mod contents;
mod copy;
mod files;
mod log;

pub use command::{DEEPEN, commit, forget_repository, prefix, refusal};
pub use copy::{Replica, Version};
pub use files::{changed_sources, read_each};
pub use log::{
    changers_of, commits_of_file, describe, has_changes, is_ancestor, is_clean, is_cut_off,
    is_shallow, last_commit_of, merge_base, on_the_way, since, trailer_since,
};

//! Reads from git, without changing the checkout, its index or its repository.

mod command;
mod copy;

pub use command::{forget_repository, prefix};
pub use copy::Copy;

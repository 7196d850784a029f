//! The judge's gauge for a real project: it builds and runs each version in the private copy.

mod kept;
mod measuring;
mod sides;
mod verdict;

pub use sides::Versions;

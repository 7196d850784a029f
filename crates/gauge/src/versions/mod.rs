//! Measures versions of a real project for the judge, in a private copy of its repository.

mod kept;
mod measuring;
mod sides;
mod verdict;

pub use sides::Versions;

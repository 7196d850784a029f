//! Looks addresses up in an ELF file.

mod dwarf;
mod file;
mod sections;
mod split;

pub(crate) use file::{Code, Missing};
pub use sections::MapFile;

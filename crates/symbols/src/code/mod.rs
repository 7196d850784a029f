//! Looks addresses up in an ELF, Mach-O or PE file.

mod debug_map;
mod dwarf;
mod file;
mod lines;
#[cfg(feature = "pdb")]
mod pdb;
#[cfg(feature = "pdb")]
mod pdb_names;
mod sections;
mod split;
mod tail_calls;

pub(crate) use file::{Code, Missing};
pub use lines::Row;
pub use sections::{Bytes, MapFile, load_dwarf, source_path, unit_headers};
pub(crate) use tail_calls::{MachineCode, Skipped};

//! Works out the kind, type and source line of a recording's allocations, from the debug
//! information of the program and its libraries.
//!
//! This crate can run in any process, during or after the run that was recorded.

mod classify;
mod code;
mod growth;
mod names;
mod origin;
pub mod probe;
mod product;
mod reader;
mod roles;
mod samples;
mod sites;
mod stacks;
mod symbol;
mod table;
mod whose;
mod workspace;

pub use code::{Bytes, MapFile, Row, load_dwarf, source_path, unit_headers};
pub use names::{is_of_std, short_type, type_path};
pub use product::Part;
pub use reader::Reader;
pub use roles::{Harness, Role, Spot, Unclear};
pub use sites::{Named, Resolved};
pub use whose::Whose;
pub use workspace::{Built, Workspace};

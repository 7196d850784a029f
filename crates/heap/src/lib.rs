//! Breaks a snapshot of a heap down by type and by holder (the field or variable that owns a
//! block), and works out what editing a type would save.
//!
//! The program only saves its memory. Everything else happens here, from its debug information.
//!
//! | Module | Job |
//! |---|---|
//! | `snapshot`, `debug_info` | The two inputs |
//! | `labels`, `shape`, `owners`, `types` | Each type's layout, and the names of the fields that hold blocks |
//! | `contents`, `walk` | Work out what a block holds, and visit every value in it |
//! | `variables`, `sites`, `claims` | Give each block a type and a holder |
//! | `census`, `ownership`, `holders` | Count the values, and the bytes that each holder retains |
//! | `layout`, `findings` | Work out each type's size after an edit, and what that saves |
//! | `summary` | Makes results of it all |
//!
//! std's layouts are private, so this crate assumes none of them. Each layout is read from the
//! debug information, and is trusted for a block only if it gives exactly that block's address and
//! size.
//!
//! ```no_run
//! use boxscore_heap::{DebugInfo, Run, Snapshot};
//!
//! let [program, index, contents] = ["app", "index", "contents"].map(std::fs::read);
//! let (program, contents) = (program?, contents?);
//! let snapshot = Snapshot::read(&index?[..], &contents)?;
//! let run = Run { bias: 0, origins: Default::default(), workspace: &Default::default() };
//! for finding in boxscore_heap::read(&snapshot, &DebugInfo::read(program.leak())?, &run).findings {
//!     println!("{}", finding.text);
//! }
//! # anyhow::Ok(())
//! ```

mod census;
mod claims;
mod contents;
mod debug_info;
mod findings;
mod holders;
mod labels;
mod layout;
mod owners;
mod ownership;
mod shape;
mod sites;
mod snapshot;
mod summary;
mod types;
mod variables;
mod walk;

pub use debug_info::DebugInfo;
pub use sites::Run;
pub use snapshot::Snapshot;
pub use summary::read;

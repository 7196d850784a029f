//! The data that boxscore's parts pass to each other. Nothing here does any I/O.
//!
//! A measured process makes a [`recording`] of addresses. Looking up their symbols gives [`Site`]s,
//! one for each call stack that allocated, and `results` gathers the sites by scenario.

#[cfg(feature = "serde")]
pub mod protocol;
pub mod recording;
#[cfg(feature = "serde")]
pub mod results;
mod site;
mod stats;
#[cfg(feature = "serde")]
pub mod text;

pub use site::{Advice, Frame, Freed, Kind, Lifetimes, Origin, Place, SIZE_CLASSES, Site, group};
pub use stats::Stats;

/// The folder with this package's source. The build script of `boxscore-builder` reads the source
/// from there, to embed it in `cargo-boxscore`.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

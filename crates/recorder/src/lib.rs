//! Records a program at its global allocator, on any system.
//!
//! `cargo boxscore` embeds this crate's source, compiles it with the user's own rustc, and links it
//! into the user's program. The recorder does nothing unless an environment variable names a folder
//! to record into.
#![allow(unsafe_code)]

#[cfg(all(feature = "link", target_os = "linux"))]
mod coverage;
#[cfg(feature = "link")]
mod environment;
#[cfg(feature = "link")]
mod own_blocks;
#[cfg(feature = "link")]
mod plain;
#[cfg(all(feature = "link", target_os = "linux"))]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod seed;
#[cfg(feature = "link")]
mod start;
#[cfg(feature = "link")]
mod wrapped;

#[cfg(feature = "link")]
pub use {plain::Plain, wrapped::Wrapped};

/// Where this package's source is, for the build script of `boxscore-builder`.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

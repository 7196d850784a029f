//! A library for `LD_PRELOAD` on Linux with glibc. It wraps `malloc` and its relatives, and records
//! their calls with boxscore's runtime.
//!
//! The build script of `boxscore-watcher` compiles this as a shared library, which is then embedded
//! in the `cargo-boxscore` executable.
#![allow(unsafe_code)]

#[cfg(feature = "interpose")]
mod libraries;
#[cfg(feature = "interpose")]
mod locks;
#[cfg(feature = "interpose")]
mod malloc;
#[cfg(feature = "interpose")]
mod next;
#[cfg(feature = "interpose")]
mod processes;
#[cfg(feature = "interpose")]
mod start;
#[cfg(all(feature = "interpose", target_arch = "x86_64"))]
mod thread_locals;
#[cfg(feature = "interpose")]
mod witness;

/// Where this package's source is, for the build script of `boxscore-watcher`.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

#![doc = include_str!("../README.md")]
#![allow(unsafe_code)]
#![cfg_attr(not(feature = "stacks"), allow(dead_code, unused_imports))]

// Each module uses only the modules that are declared above it.
mod atomic {
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicI64, fence};
    pub(crate) use std::thread::yield_now;
}

mod counters;

pub mod os;

mod own;

mod capture;

mod book;

mod slot;

mod ledger;

mod thread;

#[cfg(feature = "stacks")]
mod activity;

pub mod hook;

mod measure;

#[cfg(feature = "stacks")]
pub mod roll;

#[cfg(all(glibc, feature = "stacks"))]
mod announcements;

#[cfg(all(glibc, feature = "stacks"))]
mod snapshot;

#[cfg(feature = "stacks")]
pub mod program;

#[cfg(feature = "stacks")]
pub mod malloc;

#[path = "../platform.rs"]
pub mod platform;

#[cfg(feature = "stacks")]
pub use capture::record_aside;
pub use ledger::{PoolId, Reach};
pub use measure::{
    Carrier, Detail, Outcome, Series, Tallies, carry_future, enrol, find_problem, measure,
    measure_future,
};
pub use own::{Own, is_paused};
pub use thread::PerProcess;

/// Where this package's source is, for the build script of `boxscore-builder`.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

//! Wraps the system functions through which Rust's threads wait for each other, and tells the
//! ledger which thread woke which. Each wrapper passes its call on unchanged.

#[cfg(glibc)]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod notes;
#[cfg(windows)]
mod windows;

#[cfg(glibc)]
pub(super) use linux::{are_seen, redirections};
#[cfg(target_os = "macos")]
pub(super) use macos::are_seen;
#[cfg(windows)]
pub(super) use windows::{are_seen, redirections};

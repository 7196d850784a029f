//! What the runtime asks of the operating system.
//!
//! The system's functions are declared here, and not taken from a crate such as `libc`, because
//! `cargo boxscore` compiles the runtime with rustc alone.

pub(crate) mod checked;
pub mod files;
#[cfg(not(linux64))]
mod image;
#[cfg(any(glibc, sees_waits))]
pub(crate) mod imports;
#[cfg(linux64)]
pub(crate) mod loader;
pub(crate) mod local;
pub(crate) mod memory;
pub mod objects;
pub mod process;
#[cfg(tuned)]
pub(crate) mod stack;
pub(crate) mod thread_exit;
pub(crate) mod threads;
pub(crate) mod unwinder;

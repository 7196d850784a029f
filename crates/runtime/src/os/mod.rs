//! What the runtime asks of the operating system.
//!
//! The calls are declared by hand, because `cargo boxscore` compiles the runtime with rustc alone.

pub(crate) mod checked;
#[cfg(feature = "stacks")]
pub mod files;
#[cfg(all(not(linux64), any(redirects, feature = "stacks")))]
mod image;
#[cfg(any(redirects, all(glibc, feature = "stacks")))]
pub(crate) mod imports;
#[cfg(linux64)]
pub(crate) mod loader;
pub(crate) mod local;
pub(crate) mod memory;
#[cfg(all(target_os = "macos", follows_threads))]
pub(crate) mod next;
#[cfg(feature = "stacks")]
pub mod objects;
pub mod process;
#[cfg(all(tuned, feature = "stacks"))]
pub(crate) mod stack;
pub(crate) mod thread_exit;
pub(crate) mod threads;
#[cfg(feature = "stacks")]
pub(crate) mod unwinder;

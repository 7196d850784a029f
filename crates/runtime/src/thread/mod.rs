//! Registers each thread with the ledger (the list of threads and measurements), from the thread's
//! start to its end.

mod attach;
mod fork;
#[cfg(follows_threads)]
mod spawn;
mod start_up;
#[cfg(sees_waits)]
mod waits;

pub(crate) use attach::{Attached, held};
pub use fork::PerProcess;
pub(crate) use start_up::{attach, sees_waits};

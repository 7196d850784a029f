//! Ties each real thread to the ledger, from its start to its end.

mod attach;
mod fork;
#[cfg(glibc)]
mod spawn;
mod start_up;
#[cfg(glibc)]
mod waits;

pub(crate) use attach::{Attached, held};
pub use fork::PerProcess;
pub(crate) use start_up::{attach, sees_waits};

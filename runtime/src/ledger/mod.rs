//! Which threads count towards which scopes.
//!
//! The lock here is taken when a thread or a scope starts or ends, and when a
//! scope of several threads may have a new peak. Measured code never runs while
//! it is held.

mod closing;
mod doubt;
mod members;
mod opening;
mod scope;
mod state;
#[cfg(test)]
mod tests;
mod threads;

pub(crate) use closing::{Closed, Straggler};
pub(crate) use doubt::Suspect;
pub(crate) use opening::Plan;
pub use scope::{PoolId, Reach};
pub(crate) use state::{Holder, LEDGER, Ledger};

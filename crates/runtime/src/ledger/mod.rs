//! The ledger: which threads count towards which scopes (open measurements).
//!
//! The ledger's lock is taken for the events in the table below, and when a scope with several
//! threads may have a new peak. Measured code never runs while the lock is held.
//!
//! The module `state` adds threads to scopes, removes them, and updates each thread's own state to
//! match. The other modules decide when to make those changes:
//!
//! | Event                                          | File      | Effect                          |
//! |------------------------------------------------|-----------|---------------------------------|
//! | A measurement starts                           | `opening` | Adds a scope, with its members  |
//! | A thread starts, ends or takes on carried work | `threads` | Joins or leaves scopes          |
//! | A thread waits, or is woken                    | `threads` | Adds to a scope's `doubt`       |
//! | A measurement ends                             | `closing` | Reads the scope, and removes it |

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
#[cfg(sees_waits)]
pub(crate) use doubt::Doubt;
pub(crate) use doubt::Suspect;
pub(crate) use opening::Books;
pub use scope::{PoolId, Reach};
pub(crate) use state::{Holder, LEDGER, Ledger};

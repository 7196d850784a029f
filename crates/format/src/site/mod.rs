//! What is known about the allocations of one call stack.

mod advice;
mod allocations;
mod frame;
pub mod group;
mod kind;
#[cfg(feature = "serde")]
mod omitted;
mod origin;

pub use advice::Advice;
pub use allocations::{Freed, Lifetimes, SIZE_CLASSES, Site};
pub use frame::Frame;
pub use kind::Kind;
pub use origin::{Origin, Place};

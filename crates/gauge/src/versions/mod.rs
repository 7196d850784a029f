//! The judge's gauge for a real project: it builds and runs each version in the private copy.

mod kept;
mod measuring;
mod sides;

pub use measuring::CopyGauge;
pub use sides::{Setting, Sides};

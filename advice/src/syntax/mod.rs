//! What the source says, as far as that can be told without types.

mod declarations;
mod effects;
mod file;
mod function;
mod outline;
mod shapes;
mod tree;

pub(crate) use declarations::Declarations;
pub(crate) use effects::{is_container, is_pure, only_reads};
pub(crate) use file::{File, range};
pub(crate) use function::{Function, Use};
pub(crate) use outline::Outline;
pub use outline::is_test_attribute;
pub(crate) use shapes::*;
pub(crate) use tree::{At, Node};

//! Runs a program, and reads what its processes record.

mod binary;
mod folder;
mod history;
pub mod preload;
mod results;
mod signals;
mod watch;

pub use binary::Binary;
pub use folder::{NOTHING_RECORDED, Process, Recordings};
pub use results::{Sorting, scenario};
pub use signals::run;
pub use watch::Watch;

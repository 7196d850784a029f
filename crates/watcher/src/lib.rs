//! Runs a program, and reads what its processes record.

pub mod allocator;
mod binary;
mod clock;
mod folder;
mod gap;
mod growth;
mod history;
pub mod invocation;
mod others;
pub mod preload;
mod process;
mod readers;
mod recursion;
mod results;
mod roll;
mod session;
pub mod sharing;
mod signals;
mod snapshots;
mod subject;
mod system;
mod timing;
mod watch;

pub use binary::Binary;
pub use folder::{Recordings, UNREACHED, Way};
pub use results::scenario;
pub use session::Session;
pub use signals::Relay;
pub use subject::Subject;

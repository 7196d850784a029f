//! Exact allocation counts, with the type and line behind each one.
//!
//! ```
//! #[global_allocator]
//! static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
//!
//! # fn main() {
//! let (words, stats) = boxscore::measure(|| vec!["a", "b"]);
//! assert_eq!(stats.allocs, 1);
//! boxscore::assert_no_alloc(|| words.contains(&"a"));
//! # }
//! ```
//!
//! | To | Use | It counts |
//! |---|---|---|
//! | Count | [`measure()`] | This thread, and the threads that the closure starts |
//! | Assert | [`assert_no_alloc`], [`Budget`] | The same |
//! | See types and lines | `profile` | The same |
//! | Include a thread pool | [`Pool`] | The same, and the pool's threads |
//! | Follow a task | [`measure_future`] | That future's polls, on any thread |
//! | Count everything | [`measure_all_threads`] | The whole process |
//! | Report and gate in CI | `main!`, `Suite` | The whole process |

mod budget;
mod hook;
mod ledger;
mod measure;
mod pool;
#[cfg_attr(not(feature = "sites"), path = "record/off.rs")]
mod record;
mod stats;

pub use budget::{Budget, assert_no_alloc};
pub use hook::Alloc;
pub use measure::{measure, measure_all_threads, measure_future};
pub use pool::Pool;
pub use stats::Stats;

#[cfg(feature = "sites")]
mod capture;
#[cfg(feature = "sites")]
mod classify;
#[cfg(feature = "sites")]
mod profile;
#[cfg(feature = "sites")]
mod resolve;
#[cfg(feature = "sites")]
mod site;

#[cfg(feature = "sites")]
pub use {
    profile::{Profile, profile},
    site::{Frame, Kind, Origin, SIZE_CLASSES, Site},
};

#[cfg(feature = "suite")]
mod program;
#[cfg(feature = "suite")]
pub mod results;
#[cfg(feature = "suite")]
pub mod runner;
#[cfg(feature = "suite")]
mod suite;

#[cfg(feature = "suite")]
pub use suite::{Scenario, Suite};

#[cfg(feature = "criterion")]
pub mod criterion;

/// Compiles and runs the snippets in the manual.
#[cfg(all(doctest, feature = "criterion"))]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/counting.md")]
#[doc = include_str!("../../docs/suites.md")]
mod manual {}

/// Our locks guard plain data that a panic cannot leave half changed, and the hook must not panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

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
//! | Follow a task | [`measure_future`], `profile_future` | That future's polls, on any thread |
//! | Follow its jobs and tasks too | [`carry()`], [`carry_future`] | Whatever is carried, on any thread |
//! | Count everything | [`measure_all_threads`] | The whole process |
//! | Report and gate in CI | `main!`, `Suite` | The whole process |

mod budget;
mod carry;
#[cfg(feature = "criterion")]
pub mod criterion;
#[cfg(feature = "suite")]
mod libtest;
mod measure;
mod pool;
#[cfg(feature = "sites")]
mod profile;
#[cfg(feature = "suite")]
mod suite;
#[cfg(feature = "suite")]
mod worker;
#[cfg(feature = "sites")]
mod workspace;

#[doc(inline)]
pub use boxscore_format::Stats;
#[cfg(feature = "sites")]
#[doc(inline)]
pub use boxscore_format::{Frame, Freed, Kind, Lifetimes, Origin, Place, SIZE_CLASSES, Site};
/// Counts the allocations of the binary that it is installed in.
///
/// ```
/// #[global_allocator]
/// static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// ```
///
/// To keep another allocator underneath:
///
/// ```
/// use std::alloc::System;
///
/// #[global_allocator]
/// static ALLOC: boxscore::Alloc<System> = boxscore::Alloc::new(System);
/// ```
#[doc(inline)]
pub use boxscore_runtime::hook::Alloc;
pub use budget::{Budget, assert_no_alloc};
pub use carry::{Carrier, carry, carry_future};
pub use measure::{measure, measure_all_threads, measure_future};
pub use pool::Pool;
#[cfg(feature = "sites")]
pub use profile::{Profile, profile, profile_future};
#[cfg(feature = "suite")]
pub use suite::{Scenario, Suite};

/// The function that `main!` calls. It is not part of the public API.
#[cfg(feature = "suite")]
#[doc(hidden)]
pub fn __main(scenarios: fn(&mut Suite)) -> std::process::ExitCode {
    match worker::Worker::of_this_process() {
        Some(worker) => worker::work(worker, scenarios),
        None => libtest::main(),
    }
}

/// Compiles and runs the snippets in the manual.
#[cfg(all(doctest, feature = "criterion"))]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/guides/budget.md")]
#[doc = include_str!("../../docs/counting.md")]
#[doc = include_str!("../../docs/suites.md")]
mod manual {}

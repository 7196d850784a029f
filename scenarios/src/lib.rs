//! The catalogue: allocations that source code does not show, in C#, in Kotlin and in Rust.
//!
//! ```
//! let mut suite = boxscore::Suite::of(boxscore_scenarios::scenarios);
//! assert_eq!(suite.scenarios()[0].name(), "enum/list-contains/mono/first");
//! ```

pub mod boxing;
mod catalogue;
pub mod closure;
pub mod coroutine;
pub mod enums;
pub mod memory;
pub mod model;
#[cfg(feature = "page")]
pub mod page;
pub mod reference;

use std::path::Path;

use boxscore::Suite;
use boxscore_format::results::ScenarioResult;
use catalogue::Catalogue;

/// The scenarios that are run in a loop, to compare how many garbage collections they cause.
pub const EXPERIMENTS: [&str; 7] = [
    "enum/list-contains/mono/first",
    "enum/list-contains/default/first",
    "enum/list-contains/dyn-any/first",
    "enum/list-contains/boxed/first",
    "enum/list-contains/non-generic/first",
    "memory/contains/plain",
    "memory/contains/boxing",
];

/// Whether this build turned off the merging of identical functions, so that types are certain.
pub const UNMERGED: bool = cfg!(unmerged);

/// Adds every scenario.
pub fn scenarios(suite: &mut Suite) {
    fill(suite);
}

/// Adds to each result its lesson (explanation and code), and its timeline if it has one.
pub fn explain(results: &mut [ScenarioResult]) {
    let mut suite = Suite::default();
    let catalogue = fill(&mut suite);
    for result in results {
        result.lesson = catalogue.lesson(&result.name);
        result.timeline = memory::timeline(&result.name);
    }
}

/// The folder that source paths are relative to: the workspace, or this package if it stands alone.
pub fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package
        .parent()
        .filter(|_| package.ends_with("scenarios"))
        .unwrap_or(package)
}

fn fill(suite: &mut Suite) -> Catalogue<'_> {
    let mut catalogue = Catalogue::new(suite);
    enums::add(&mut catalogue);
    closure::add(&mut catalogue);
    coroutine::add(&mut catalogue);
    memory::add(&mut catalogue);
    boxing::add(&mut catalogue);
    catalogue
}

//! The catalogue's part of the report.

mod charts;
mod sections;

use boxscore_format::results::Results;
pub use charts::all as charts;
pub use sections::story;

/// Whether these results come from this crate's built-in scenarios, which alone have lessons.
pub fn is_catalogue(results: &Results) -> bool {
    results
        .scenarios
        .iter()
        .any(|scenario| scenario.lesson.is_some())
}

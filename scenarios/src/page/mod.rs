//! The catalogue's part of the report.

mod charts;
mod sections;

use boxscore_format::results::Results;
pub use charts::all as charts;
pub use sections::story;

/// Whether these are the catalogue's results.
pub fn is_catalogue(results: &Results) -> bool {
    results
        .scenarios
        .iter()
        .any(|scenario| scenario.lesson.is_some())
}

//! Charts. Each is one SVG, for the page or for a file.

mod draw;
mod figures;

pub use draw::{Bar, Chart, Line, bars};
pub use figures::{Label, all, experiment, growth, lines, of_scenarios, series, steps, timelines};

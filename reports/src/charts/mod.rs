//! Draws charts as SVG, to embed in an HTML report or to save as files.

mod draw;
mod figures;

pub use draw::{Bar, Chart, Line, bars};
pub use figures::{Label, all, experiment, growth, lines, of_scenarios, series, steps, timelines};

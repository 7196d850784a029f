//! Charts. Each is one SVG, for the page or for a file.

mod draw;
mod figures;
mod flame;

pub use draw::{Bar, Chart, bars};
pub use figures::{Label, all, experiment, growth, of_scenarios, series, timelines};
pub(crate) use flame::flame_graph;

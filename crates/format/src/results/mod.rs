//! What a run produces. `results.json`, the terminal, the report and the gate
//! all read these types.

mod crates;
mod experiment;
mod figures;
mod fold;
mod growth;
pub mod heap;
mod measure;
mod names;
mod patch;
mod run;
mod scenario;
mod selection;
mod shape;
mod sum;

pub use experiment::{Experiment, Sample};
pub use figures::{Figures, Metric, Range};
pub use growth::{Growth, Series};
pub use measure::Measure;
pub use names::{LONGEST_NAME, check_name, check_unique};
pub use patch::Patch;
pub use run::{Build, FORMAT, Invocation, Results};
pub use scenario::{Lesson, Reference, ScenarioResult, Timeline};
pub use selection::{Selection, Shard, Source};
pub use shape::{Ended, FirstCall, Program, Repeats, Shape};
pub use sum::{Member, Sum, is_box, line_of};

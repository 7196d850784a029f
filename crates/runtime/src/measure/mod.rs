//! Measures closures and futures. The `boxscore` library builds its public functions on these.

mod carrier;
mod closure;
mod future;
mod installed;
mod outcome;
mod series;
mod stragglers;

pub use carrier::Carrier;
pub use closure::{enrol, measure};
pub use future::{carry_future, measure_future};
pub use installed::find_problem;
pub use outcome::{Detail, Outcome, Tallies};
pub use series::Series;

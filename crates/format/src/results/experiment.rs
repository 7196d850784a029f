//! The CollectionCount experiment, named after .NET's `GC.CollectionCount`: how often a garbage
//! collector would run while one scenario loops.

use serde::{Deserialize, Serialize};

/// One scenario, called in a loop and sampled at intervals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// The scenario's name.
    pub scenario: String,
    /// The size of the modelled nursery: the area for new objects, which is collected when full.
    pub nursery_bytes: u64,
    /// The samples, oldest first.
    pub samples: Vec<Sample>,
}

/// The totals since an experiment began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The seconds from the start of the experiment to this sample.
    pub seconds: f64,
    /// The number of calls of the scenario so far.
    pub calls: u64,
    /// The number of allocations that those calls made.
    pub allocs: u64,
    /// How often the modelled nursery would have been collected, given the measured allocations.
    pub modelled_collections: u64,
    /// How often the scenario's own garbage collector has run. `None` if it has no collector.
    pub real_collections: Option<u64>,
}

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
    /// In order of time.
    pub samples: Vec<Sample>,
}

/// The totals since an experiment began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// When the sample was taken.
    pub seconds: f64,
    /// Measured calls.
    pub calls: u64,
    /// Measured allocations.
    pub allocs: u64,
    /// How often the modelled nursery would have been collected, given the measured allocations.
    pub modelled_collections: u64,
    /// Measured collections, for a scenario that has a collector of its own.
    pub real_collections: Option<u64>,
}

//! The CollectionCount experiment: one scenario, sampled as it loops.

use serde::{Deserialize, Serialize};

/// One scenario, called without end and sampled at intervals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// The scenario's name.
    pub scenario: String,
    /// The size of the modelled nursery.
    pub nursery_bytes: u64,
    /// In order of time.
    pub samples: Vec<Sample>,
}

/// The totals since an experiment began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// When it was taken.
    pub seconds: f64,
    /// Measured calls.
    pub calls: u64,
    /// Measured allocations.
    pub allocs: u64,
    /// Modelled: the collections that a nursery would have run on those objects.
    pub modelled_collections: u64,
    /// Measured collections, for a scenario that has a collector of its own.
    pub real_collections: Option<u64>,
}

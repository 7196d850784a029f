//! Patches in results that earlier releases saved. This release keeps them when it reads and writes
//! such results, but never makes or applies one.

use serde::{Deserialize, Serialize};

use crate::Place;

/// The edits that went with one piece of [`Advice`](crate::Advice).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    at: Place,
    kind: String,
    text: String,
    edits: Vec<Edit>,
    diff: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Edit {
    bytes: std::ops::Range<usize>,
    text: String,
}

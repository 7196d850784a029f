//! What is known about the allocations of one call stack.

mod kind;
mod origin;

pub use kind::Kind;
pub use origin::Origin;

/// The largest size in each class of [`Site::by_size`].
pub const SIZE_CLASSES: [u64; 8] = [16, 64, 256, 1024, 4096, 16_384, 65_536, u64::MAX];

/// One function on a stack. Inlined functions have frames too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "suite", derive(serde::Serialize, serde::Deserialize))]
pub struct Frame {
    /// The path of the function, without generic arguments. A closure has that of its function.
    pub function: String,
    /// Relative to the workspace for its own files, and to the crate's parent folder for others.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
}

/// The allocations of one call stack: totals in a [`Profile`](crate::Profile), and means per call,
/// as `Site<f64>`, in a suite's results.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "suite", derive(serde::Serialize, serde::Deserialize))]
pub struct Site<N = u64> {
    /// What was allocated, and where.
    #[cfg_attr(feature = "suite", serde(flatten))]
    pub origin: Origin,
    /// Allocations, growth included.
    pub allocs: N,
    /// How many of `allocs` resized a block.
    #[cfg_attr(feature = "suite", serde(default))]
    pub reallocs: N,
    /// Bytes asked for.
    #[cfg_attr(feature = "suite", serde(default))]
    pub bytes: N,
    /// Blocks still live at the end. The rest were freed within the call.
    #[cfg_attr(feature = "suite", serde(default))]
    pub leaked_blocks: N,
    /// Bytes still live at the end.
    #[cfg_attr(feature = "suite", serde(default))]
    pub leaked_bytes: N,
    /// Blocks live at the peak.
    #[cfg_attr(feature = "suite", serde(default))]
    pub peak_blocks: u64,
    /// Bytes live at the peak.
    #[cfg_attr(feature = "suite", serde(default))]
    pub peak_bytes: u64,
    /// The smallest and the largest size asked for.
    #[cfg_attr(feature = "suite", serde(default))]
    pub size_range: (u64, u64),
    /// Allocations in each of the [`SIZE_CLASSES`].
    #[cfg_attr(feature = "suite", serde(default))]
    pub by_size: [N; SIZE_CLASSES.len()],
    /// Indexes into the list of frames that came with the site, innermost first.
    #[cfg_attr(feature = "suite", serde(default))]
    pub stack: Vec<u32>,
    /// The stack was deeper than the limit, and its outer frames are missing.
    #[cfg_attr(feature = "suite", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub cut: bool,
}

impl Site {
    /// The means over `calls` calls.
    #[cfg(feature = "suite")]
    pub(crate) fn per_call(self, calls: u64) -> Site<f64> {
        let mean = |total: u64| total as f64 / calls as f64;
        Site {
            origin: self.origin,
            allocs: mean(self.allocs),
            reallocs: mean(self.reallocs),
            bytes: mean(self.bytes),
            leaked_blocks: mean(self.leaked_blocks),
            leaked_bytes: mean(self.leaked_bytes),
            peak_blocks: self.peak_blocks,
            peak_bytes: self.peak_bytes,
            size_range: self.size_range,
            by_size: self.by_size.map(mean),
            stack: self.stack,
            cut: self.cut,
        }
    }
}

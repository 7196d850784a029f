//! The figures of one call stack.

use super::advice::Advice;
#[cfg(feature = "serde")]
use super::omitted::is_default;
use super::origin::{Origin, Place};

/// The upper bound, in bytes and inclusive, of each bucket of the histogram [`Site::by_size`].
pub const SIZE_CLASSES: [u64; 8] = [16, 64, 256, 1024, 4096, 16_384, 65_536, u64::MAX];

/// The allocations of one call stack.
///
/// In a `Profile`, the fields of type `N` are totals. Saved results use `Site<f64>`. There, those
/// fields are averages for one call of a suite's scenario, and totals for a test or a process.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Site<N = u64> {
    /// What was allocated, and where.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub origin: Origin,
    /// The number of allocations. Each `realloc` counts as one.
    pub allocs: N,
    /// How many of `allocs` resized a block.
    #[cfg_attr(feature = "serde", serde(default))]
    pub reallocs: N,
    /// Bytes asked for.
    #[cfg_attr(feature = "serde", serde(default))]
    pub bytes: N,
    /// The `realloc` calls that made a block no larger, as `[count, bytes]`. These are totals over
    /// all calls, even where the other fields are means.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub shrinks: [u64; 2],
    /// Blocks still live at the end. The rest were freed within the call.
    #[cfg_attr(feature = "serde", serde(default))]
    pub leaked_blocks: N,
    /// Bytes still live at the end.
    #[cfg_attr(feature = "serde", serde(default))]
    pub leaked_bytes: N,
    /// Blocks live at the peak.
    #[cfg_attr(feature = "serde", serde(default))]
    pub peak_blocks: u64,
    /// Bytes live at the peak.
    #[cfg_attr(feature = "serde", serde(default))]
    pub peak_bytes: u64,
    /// The smallest and the largest size asked for.
    #[cfg_attr(feature = "serde", serde(default))]
    pub size_range: (u64, u64),
    /// Allocations in each of the [`SIZE_CLASSES`].
    #[cfg_attr(feature = "serde", serde(default))]
    pub by_size: [N; SIZE_CLASSES.len()],
    /// The call stack, innermost frame first. Each entry is an index into the frames of the profile
    /// or the scenario that has this site.
    #[cfg_attr(feature = "serde", serde(default))]
    pub stack: Vec<u32>,
    /// Whether the stack's outer frames are missing, as when it was deeper than the limit.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub cut: bool,
    /// In a whole program: whether a C library or std allocated this for itself, and not through
    /// Rust's global allocator. If so, the program's figures leave it out.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub foreign: bool,
    /// In a whole program: whether the site's live bytes kept rising, as a leak's do.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub growing: bool,
    /// In a whole program: bytes that std keeps to the end on purpose. They are not in `leaked_bytes`.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub kept_by_std: u64,
    /// A proposed change. `None` except in results that an earlier release saved.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub advice: Option<Box<Advice>>,
    /// If this site grows a buffer: the line that first allocated the buffer. `None` if that line
    /// is unknown, or is the site's own.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub made_at: Option<Box<Place>>,
    /// How long its blocks lived. `None` if unknown, as when a thread freed another's block.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub lifetimes: Option<Lifetimes>,
    /// The column of the call on the site's line, counted from 1.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub column: Option<u32>,
    /// The type of the values that its blocks hold, and the size of one. Only a build with full
    /// debug information has this.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub value: Option<Box<(String, u64)>>,
    /// The line that frees most of its blocks. This, `resized_share`, `spare_bytes` and
    /// `same_content` come from a sample of blocks, which only suites and `cargo boxscore` take.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub freed_at: Option<Box<Freed>>,
    /// The share of the site's blocks that were later resized, from 0 to 1. `None` if no sampled
    /// block was resized.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub resized_share: Option<f64>,
    /// An estimate of how many of `bytes` were never written. `None` if no sampled block could be
    /// checked for that.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub spare_bytes: Option<N>,
    /// The share of the site's blocks that are copies of its commonest value, from 0 to 1. A
    /// block's content is read when it is freed or resized. `None` if too few blocks were sampled.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub same_content: Option<f64>,
    /// In a whole program: the share of the program's CPU time that went to allocating, resizing
    /// and freeing this site's blocks, from 0 to 1. `None` if time was not sampled, or if the run
    /// was too short to estimate it.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub time_share: Option<f64>,
    /// Whether the site's line is in the code of a test or a benchmark.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub in_test: bool,
}

/// A line of your own that frees blocks.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Freed {
    /// Where it is.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub place: Place,
    /// Of the site's blocks that were not resized, the share that this line frees, from 0 to 1.
    pub share: f64,
    /// The function that the line called to free them, such as `core::option::Option::unwrap_or`.
    pub call: Option<String>,
}

/// How long a site's blocks lived, and how many were live at once. The figures are over all calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Lifetimes {
    /// The sum of the blocks' lifetimes. A block's lifetime is measured as the number of
    /// allocations that its thread made while the block was live.
    pub total: u64,
    /// The most bytes that were live at once. Several threads' figures are added up.
    pub most_bytes: u64,
    /// How many blocks held `most_bytes`.
    pub most_blocks: u64,
}

impl Site {
    /// The means over `calls` calls.
    pub fn per_call(self, calls: u64) -> Site<f64> {
        let mean = |total: u64| total as f64 / calls as f64;
        Site {
            origin: self.origin,
            allocs: mean(self.allocs),
            reallocs: mean(self.reallocs),
            bytes: mean(self.bytes),
            shrinks: self.shrinks,
            leaked_blocks: mean(self.leaked_blocks),
            leaked_bytes: mean(self.leaked_bytes),
            peak_blocks: self.peak_blocks,
            peak_bytes: self.peak_bytes,
            size_range: self.size_range,
            by_size: self.by_size.map(mean),
            stack: self.stack,
            cut: self.cut,
            foreign: self.foreign,
            growing: self.growing,
            kept_by_std: self.kept_by_std,
            advice: self.advice,
            made_at: self.made_at,
            lifetimes: self.lifetimes,
            column: self.column,
            value: self.value,
            freed_at: self.freed_at,
            resized_share: self.resized_share,
            spare_bytes: self.spare_bytes.map(mean),
            same_content: self.same_content,
            time_share: self.time_share,
            in_test: self.in_test,
        }
    }
}

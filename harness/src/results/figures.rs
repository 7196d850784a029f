//! The numbers that describe one call.

use serde::{Deserialize, Serialize};

use crate::Stats;

/// As [`Stats`], for one call or as a mean over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// Allocations, growth included.
    pub allocs: f64,
    /// How many of `allocs` resized a block.
    pub reallocs: f64,
    /// Frees, with those that dropping the call's result makes.
    pub frees: f64,
    /// Bytes asked for.
    pub bytes: f64,
    /// The highest net growth within a call. Over many calls it is that of the worst one.
    #[serde(default)]
    pub peak_bytes: f64,
    /// Bytes still live once the call's result and input are dropped.
    #[serde(default)]
    pub leaked_bytes: f64,
}

impl Figures {
    /// Combines two sets of figures, field by field.
    pub fn zip(self, other: Figures, combine: impl Fn(f64, f64) -> f64) -> Figures {
        Figures {
            allocs: combine(self.allocs, other.allocs),
            reallocs: combine(self.reallocs, other.reallocs),
            frees: combine(self.frees, other.frees),
            bytes: combine(self.bytes, other.bytes),
            peak_bytes: combine(self.peak_bytes, other.peak_bytes),
            leaked_bytes: combine(self.leaked_bytes, other.leaked_bytes),
        }
    }

    /// One of the figures that the gate watches.
    pub fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Allocs => self.allocs,
            Metric::Bytes => self.bytes,
            Metric::Peak => self.peak_bytes,
            Metric::Leak => self.leaked_bytes,
        }
    }
}

impl From<Stats> for Figures {
    fn from(stats: Stats) -> Figures {
        Figures {
            allocs: stats.allocs as f64,
            reallocs: stats.reallocs as f64,
            frees: stats.frees as f64,
            bytes: stats.bytes as f64,
            peak_bytes: stats.peak_bytes as f64,
            leaked_bytes: stats.net_bytes.max(0) as f64,
        }
    }
}

/// A figure that the gate watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// [`Figures::allocs`].
    Allocs,
    /// [`Figures::bytes`].
    Bytes,
    /// [`Figures::peak_bytes`].
    Peak,
    /// [`Figures::leaked_bytes`].
    Leak,
}

impl Metric {
    /// Each one, in the order that tables show them.
    pub const ALL: [Metric; 4] = [Metric::Allocs, Metric::Bytes, Metric::Peak, Metric::Leak];

    /// Its name in the baseline and in `boxscore.toml`.
    pub fn key(self) -> &'static str {
        ["allocs", "bytes", "peak", "leak"][self as usize]
    }

    /// What follows the number in a sentence.
    pub fn unit(self) -> &'static str {
        ["allocations per call", "bytes per call", "bytes at the peak", "bytes leaked per call"][self as usize]
    }
}

/// The lowest and highest that a figure can be. For an exact figure they are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Range<T = f64> {
    /// The lowest.
    pub low: T,
    /// The highest.
    pub high: T,
}

impl Range {
    /// What chance alone could give, since a few runs do not show the whole spread. It reaches
    /// three widths further each way, so an exact figure stays exact.
    pub fn stretched(self) -> std::ops::RangeInclusive<f64> {
        let reach = 3.0 * (self.high - self.low);
        self.low - reach..=self.high + reach
    }
}

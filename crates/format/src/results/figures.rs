//! The numbers that describe one call.

use serde::{Deserialize, Serialize};

use crate::site::group::Totals;
use crate::stats::Stats;

/// What one call of the measured code asked of the allocator. Unlike in [`Stats`], the numbers are
/// `f64`, so that they can also hold a mean over many calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// The number of allocations. Each `realloc` counts as one.
    pub allocs: f64,
    /// How many of `allocs` resized a block.
    pub reallocs: f64,
    /// Frees, including those made by dropping the call's result.
    pub frees: f64,
    /// Bytes asked for.
    pub bytes: f64,
    /// The most that live bytes rose above their level at the start of a call. Over many calls,
    /// this is the highest peak of any call, and not a mean.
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

    /// Turns totals over `calls` calls into means per call.
    pub fn divided_by(self, calls: u64) -> Figures {
        self.zip(self, |sum, _| sum / calls as f64)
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

impl From<Figures> for Totals {
    fn from(figures: Figures) -> Totals {
        Totals {
            allocs: figures.allocs,
            bytes: figures.bytes,
            peak_bytes: figures.peak_bytes,
            leaked_bytes: figures.leaked_bytes,
            ..Totals::default()
        }
    }
}

/// A figure that the gate, `cargo boxscore check`, compares with the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    /// [`Figures::allocs`].
    Allocs,
    /// [`Figures::bytes`].
    Bytes,
    /// [`Figures::peak_bytes`].
    Peak,
    /// [`Figures::leaked_bytes`].
    Leak,
    /// The allocations of the first call.
    FirstAllocs,
    /// The bytes of the first call.
    FirstBytes,
}

impl Metric {
    /// The figures of the calls after the first, in the order that tables show them.
    pub const STEADY: [Metric; 4] = [Metric::Allocs, Metric::Bytes, Metric::Peak, Metric::Leak];

    /// Every figure that `cargo boxscore check` compares.
    pub const ALL: [Metric; 6] = [
        Metric::Allocs,
        Metric::Bytes,
        Metric::Peak,
        Metric::Leak,
        Metric::FirstAllocs,
        Metric::FirstBytes,
    ];

    /// Its name in the baseline and in `boxscore.toml`.
    pub fn key(self) -> &'static str {
        match self {
            Metric::Allocs => "allocs",
            Metric::Bytes => "bytes",
            Metric::Peak => "peak",
            Metric::Leak => "leak",
            Metric::FirstAllocs => "first_allocs",
            Metric::FirstBytes => "first_bytes",
        }
    }

    /// The words that follow the figure's value in a message, such as `bytes per call`.
    pub fn unit(self) -> &'static str {
        match self {
            Metric::Allocs => "allocations per call",
            Metric::Bytes => "bytes per call",
            Metric::Peak => "bytes at the peak",
            Metric::Leak => "bytes leaked per call",
            Metric::FirstAllocs => "allocations in the first call",
            Metric::FirstBytes => "bytes in the first call",
        }
    }

    /// The figure's name in the message about a broken budget.
    pub fn limit_name(self) -> &'static str {
        match self {
            Metric::Allocs | Metric::FirstAllocs => "allocations",
            Metric::Bytes | Metric::FirstBytes => "bytes",
            Metric::Peak => "peak bytes",
            Metric::Leak => "leaked bytes",
        }
    }

    /// Picks this figure out of the totals of some sites.
    pub fn of_sites(self, totals: Totals) -> f64 {
        match self {
            Metric::Allocs | Metric::FirstAllocs => totals.allocs,
            Metric::Bytes | Metric::FirstBytes => totals.bytes,
            Metric::Peak => totals.peak_bytes,
            Metric::Leak => totals.leaked_bytes,
        }
    }

    /// For a figure of the first call, the matching figure of the later calls. Otherwise `None`.
    pub fn steady_twin(self) -> Option<Metric> {
        match self {
            Metric::FirstAllocs => Some(Metric::Allocs),
            Metric::FirstBytes => Some(Metric::Bytes),
            _ => None,
        }
    }

    /// Picks this figure out of a call's `figures`.
    pub fn of(self, figures: &Figures) -> f64 {
        self.of_sites((*figures).into())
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

impl<T: Copy> Range<T> {
    /// A figure that does not vary.
    pub fn exact(value: T) -> Range<T> {
        Range {
            low: value,
            high: value,
        }
    }
}

impl Range<Figures> {
    /// This range, widened as far as is needed to hold `figures`.
    #[must_use]
    pub fn widened(self, figures: Figures) -> Range<Figures> {
        Range {
            low: self.low.zip(figures, f64::min),
            high: self.high.zip(figures, f64::max),
        }
    }

    /// The range of one figure.
    pub fn of(&self, metric: Metric) -> Range {
        Range {
            low: metric.of(&self.low),
            high: metric.of(&self.high),
        }
    }
}

impl Range {
    /// Whether the figure differs from run to run.
    pub fn varies(self) -> bool {
        self.low < self.high
    }

    /// The values that the figure could take in another run of the same code. A few runs do not
    /// show the whole spread, so this adds three times the range's width at each end. An exact
    /// figure has no width, and stays exact.
    pub fn stretched(self) -> std::ops::RangeInclusive<f64> {
        let reach = 3.0 * (self.high - self.low);
        self.low - reach..=self.high + reach
    }
}

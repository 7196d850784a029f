//! Which scenarios a run covers.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Which scenarios the user asked to run. The default selects every scenario of every suite.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Whether the scenarios are those of suites, or existing tests or benchmarks.
    #[serde(skip_serializing_if = "Source::is_usual")]
    pub source: Source,
    /// A scenario runs only if its name contains one of these. An empty list lets every name pass.
    pub filters: Vec<String>,
    /// A scenario is left out if its name contains one of these.
    pub skips: Vec<String>,
    /// Whether `filters` and `skips` must match a whole name, and not just a part.
    pub exact: bool,
    /// One part of a run that is split between machines.
    pub shard: Option<Shard>,
    /// Suites and packages that exist and were left out, as `package/bench` or `package/`.
    pub left_out: Vec<String>,
    /// Targets that were asked for, and whose harness boxscore cannot run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped_targets: Vec<String>,
}

/// The kind of code that a run measures as its scenarios.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// Suites that were written for boxscore.
    #[default]
    Suites,
    /// Existing tests.
    Tests,
    /// Existing criterion and divan benchmarks.
    Benches,
}

impl Source {
    /// The command-line option that selects this source, with a leading space. Empty for suites.
    pub fn flag(self) -> &'static str {
        match self {
            Source::Suites => "",
            Source::Tests => " --tests",
            Source::Benches => " --benches",
        }
    }

    /// The source that a section of the baseline file is for, read from the [`flag`](Self::flag) at
    /// the end of the section's name.
    pub fn of_section(section: &str) -> Source {
        let mut existing = [Source::Tests, Source::Benches].into_iter();
        existing
            .find(|source| section.ends_with(source.flag()))
            .unwrap_or_default()
    }

    fn is_usual(&self) -> bool {
        *self == Source::Suites
    }
}

impl Selection {
    /// Whether the scenario `name` was asked for.
    pub fn takes(&self, name: &str) -> bool {
        let matches = |pattern: &String| {
            if self.exact {
                name == pattern
            } else {
                name.contains(pattern)
            }
        };
        let is_wanted = self.filters.is_empty() || self.filters.iter().any(matches);
        let is_skipped = self.skips.iter().any(matches);
        is_wanted && !is_skipped && self.shard.is_none_or(|shard| shard.takes(name))
    }

    /// Whether this selection includes the scenario `name` of `suite`. If it does, and the run has
    /// no such scenario, then the scenario no longer exists.
    pub fn covers(&self, suite: &str, name: &str) -> bool {
        let is_left_out =
            |left: &String| left == suite || (left.ends_with('/') && suite.starts_with(left));
        let mut absent = self.left_out.iter().chain(&self.skipped_targets);
        self.takes(name) && !absent.any(is_left_out)
    }
}

/// One part of a run that is split between machines: part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part.
    pub index: u32,
    /// How many parts.
    pub count: u32,
}

impl Shard {
    /// Whether the scenario `name` is in this shard. Only the name decides, so every machine
    /// agrees. Names that differ only in a final input size, such as `sort/10` and `sort/100`, are
    /// in the same shard.
    fn takes(self, name: &str) -> bool {
        let series = match name.rsplit_once('/') {
            Some((series, size)) if size.parse::<u64>().is_ok() => series,
            _ => name,
        };
        // The hash is FNV-1a. It is written out here, so that no update of a dependency can move a
        // scenario to another shard.
        let mut hash = 0x811c_9dc5_u32;
        for byte in series.bytes() {
            hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
        (hash ^ (hash >> 16)) % self.count.max(1) + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        const FIX: &str = "write a shard as 2/4, with the first number from 1 up to the second";

        let (index, count) = text.split_once('/').ok_or(FIX)?;
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
            _ => Err(FIX),
        }
    }
}

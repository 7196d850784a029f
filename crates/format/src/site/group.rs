//! Adds up the sites of one scenario or profile, by line or by any other key.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::{Add, Sub};

use super::allocations::Site;
use super::origin::Origin;

/// A site's figure: a total, or a mean per call.
pub trait Amount: Copy {
    /// The figure, for adding up.
    fn to_f64(self) -> f64;
}

impl Amount for u64 {
    fn to_f64(self) -> f64 {
        self as f64
    }
}

impl Amount for f64 {
    fn to_f64(self) -> f64 {
        self
    }
}

/// The figures of several sites, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// The number of allocations. Each `realloc` counts as one.
    pub allocs: f64,
    /// Bytes asked for.
    pub bytes: f64,
    /// Bytes live at the peak.
    pub peak_bytes: f64,
    /// Bytes still live at the end.
    pub leaked_bytes: f64,
    /// Bytes that were asked for and never written.
    pub spare_bytes: f64,
    /// The part of `bytes` whose sites had a block sampled, so that `spare_bytes` speaks for them.
    pub examined_bytes: f64,
    /// The part of a program's CPU time, from 0 to 1.
    pub time_share: f64,
}

impl Totals {
    /// The sum of `sites`.
    pub fn of<'a, N: Amount + 'a>(sites: impl IntoIterator<Item = &'a Site<N>>) -> Totals {
        let mut totals = Totals::default();
        for site in sites {
            totals.allocs += site.allocs.to_f64();
            totals.bytes += site.bytes.to_f64();
            totals.peak_bytes += site.peak_bytes.to_f64();
            totals.leaked_bytes += site.leaked_bytes.to_f64();
            totals.spare_bytes += site.spare_bytes.map_or(0.0, Amount::to_f64);
            totals.examined_bytes += site.spare_bytes.map_or(0.0, |_| site.bytes.to_f64());
            totals.time_share += site.time_share.unwrap_or(0.0);
        }
        totals
    }

    /// Rounds each figure to six decimals. A sum of fractions has rounding errors, and they would
    /// otherwise differ whenever inlining splits a site in another way.
    #[must_use]
    pub fn tidy(self) -> Totals {
        self.zip(self, |sum, _| (sum * 1e6).round() / 1e6)
    }

    /// A copy with the sampled figures set to 0. What is left is the same in every run.
    #[must_use]
    pub fn without_samples(self) -> Totals {
        Totals {
            spare_bytes: 0.0,
            examined_bytes: 0.0,
            time_share: 0.0,
            ..self
        }
    }

    /// An order that puts more allocations first, and breaks ties by more bytes.
    pub(crate) fn most_first(self, other: Totals) -> Ordering {
        let by_allocs = other.allocs.total_cmp(&self.allocs);
        by_allocs.then(other.bytes.total_cmp(&self.bytes))
    }

    /// Combines two sets of totals, field by field.
    #[must_use]
    pub fn zip(self, other: Totals, combine: impl Fn(f64, f64) -> f64) -> Totals {
        Totals {
            allocs: combine(self.allocs, other.allocs),
            bytes: combine(self.bytes, other.bytes),
            peak_bytes: combine(self.peak_bytes, other.peak_bytes),
            leaked_bytes: combine(self.leaked_bytes, other.leaked_bytes),
            spare_bytes: combine(self.spare_bytes, other.spare_bytes),
            examined_bytes: combine(self.examined_bytes, other.examined_bytes),
            time_share: combine(self.time_share, other.time_share),
        }
    }
}

impl Add for Totals {
    type Output = Totals;

    fn add(self, other: Totals) -> Totals {
        self.zip(other, f64::add)
    }
}

impl Sub for Totals {
    type Output = Totals;

    fn sub(self, other: Totals) -> Totals {
        self.zip(other, f64::sub)
    }
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Totals>>(parts: I) -> Totals {
        parts.fold(Totals::default(), Totals::add)
    }
}

/// Sites that share a key.
#[derive(Clone, Debug)]
pub struct Group<'a, N = f64> {
    /// The sites, in the order that they were given. There is at least one.
    pub sites: Vec<&'a Site<N>>,
    /// Their sum.
    pub totals: Totals,
}

impl<'a, N> Group<'a, N> {
    /// The origin of the first site, which is used to describe the whole group.
    pub fn origin(&self) -> &'a Origin {
        &self.sites[0].origin
    }

    /// In a whole program: whether the live bytes of any of these sites kept rising, as in a leak.
    pub fn is_growing(&self) -> bool {
        self.sites.iter().any(|site| site.growing)
    }

    /// The smallest and the largest size asked for.
    pub fn size_range(&self) -> (u64, u64) {
        let (mut smallest, mut largest) = self.sites[0].size_range;
        for site in &self.sites {
            smallest = smallest.min(site.size_range.0);
            largest = largest.max(site.size_range.1);
        }
        (smallest, largest)
    }
}

/// One group for each value of `key`, in the order of the keys.
pub fn by<'a, N: Amount + 'a, K: Ord>(
    sites: impl IntoIterator<Item = &'a Site<N>>,
    key: impl Fn(&'a Site<N>) -> K,
) -> Vec<Group<'a, N>> {
    let mut members = BTreeMap::<K, Vec<&Site<N>>>::new();
    for site in sites {
        members.entry(key(site)).or_default().push(site);
    }
    let group = |sites: Vec<&'a Site<N>>| Group {
        totals: Totals::of(sites.iter().copied()),
        sites,
    };
    members.into_values().map(group).collect()
}

/// One group for each line, kind and type, most allocations first.
pub fn by_line<'a, N: Amount + 'a>(
    sites: impl IntoIterator<Item = &'a Site<N>>,
) -> Vec<Group<'a, N>> {
    let mut groups = by(sites, |Site { origin, .. }| {
        let what = (origin.kind, origin.grows, &origin.type_path);
        (&origin.file, origin.line, what, origin.best_type())
    });
    groups.sort_by(|a, b| a.totals.most_first(b.totals));
    groups
}

//! Measuring with call sites.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::capture::StackId;
use crate::hook::thread;
use crate::ledger::Reach;
use crate::record::{Collector, Sums};
use crate::resolve::{self, Resolved};
use crate::{Frame, Site, Stats, measure};

/// As [`measure`](crate::measure()), and also records the kind, type and line of each allocation.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let (_, profile) = boxscore::profile(|| Box::new(7u32));
/// assert_eq!(profile.stats().allocs, 1);
/// assert_eq!(profile.sites()[0].bytes, 4);
/// println!("{profile}"); // 1  Box<u32> at src/lib.rs:3 in main
/// ```
///
/// # Panics
///
/// If [`Alloc`](crate::Alloc) is not the global allocator.
#[track_caller]
pub fn profile<T>(work: impl FnOnce() -> T) -> (T, Profile) {
    record(Reach::StartedThreads, work)
}

#[track_caller]
pub(crate) fn record<T>(reach: Reach, work: impl FnOnce() -> T) -> (T, Profile) {
    let collector = Uncounted(Some(Collector::new()));
    let (value, outcome) = measure::run(reach, Some(Arc::clone(collector.get())), 0, work);
    let _paused = thread::pause();
    (value, Profile { stats: outcome.stats, stacks: Uncounted(Some((collector.get().sums(), OnceLock::new()))) })
}

/// Holds memory that was allocated while paused, so that freeing it is not counted either.
struct Uncounted<T>(Option<T>);

impl<T> Uncounted<T> {
    fn get(&self) -> &T {
        self.0.as_ref().expect("it is emptied only when dropped")
    }
}

impl<T> Drop for Uncounted<T> {
    fn drop(&mut self) {
        let _paused = thread::pause();
        self.0 = None;
    }
}

type Stacks = (Vec<(StackId, Sums)>, OnceLock<Resolved>);

/// Counts and call sites, from [`profile`]. Printing it lists the top sites.
///
/// Debug information is read the first time that sites are asked for.
pub struct Profile {
    stats: Stats,
    stacks: Uncounted<Stacks>,
}

impl Profile {
    /// What [`measure`](crate::measure()) would have returned.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// One site for each call stack, most allocations first. They sum to [`stats`](Self::stats).
    pub fn sites(&self) -> &[Site] {
        &self.resolved().sites
    }

    /// The frames of one of this profile's sites, innermost first.
    pub fn stack<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = &'a Frame> {
        site.stack.iter().filter_map(|&index| self.resolved().frames.get(index as usize))
    }

    /// How to get types and lines, if this build has none or can only guess them.
    pub fn hint(&self) -> Option<&'static str> {
        self.resolved().hint
    }

    /// Unlike the net bytes, this is not lowered by frees of older blocks.
    pub(crate) fn live_bytes(&self) -> i64 {
        self.stacks.get().0.iter().map(|(_, sums)| sums.live.1).sum()
    }

    fn resolved(&self) -> &Resolved {
        let (sums, resolved) = self.stacks.get();
        let _paused = thread::pause();
        resolved.get_or_init(|| resolve::resolve(sums))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;

        let Stats { allocs, bytes, peak_bytes, net_bytes, .. } = self.stats;
        write!(out, "allocations: {allocs}, bytes: {bytes}, peak: {peak_bytes}, net: {net_bytes}")?;
        let mut lines = BTreeMap::<String, [u64; 3]>::new();
        for site in self.sites() {
            let [allocs, bytes, live] = lines.entry(site.origin.to_string()).or_default();
            *allocs += site.allocs;
            *bytes += site.bytes;
            *live += site.leaked_bytes;
        }
        let mut lines: Vec<_> = lines.into_iter().collect();
        lines.sort_by_key(|(_, figures)| Reverse(*figures));
        for (origin, [allocs, bytes, live]) in lines.iter().take(SHOWN) {
            write!(out, "\n{allocs:>7}  {origin}  ({bytes} B")?;
            if *live > 0 { write!(out, ", {live} B still live)") } else { write!(out, ")") }?;
        }
        if lines.len() > SHOWN {
            let rest: u64 = lines[SHOWN..].iter().map(|(_, [allocs, ..])| allocs).sum();
            write!(out, "\n{rest:>7}  from {} more lines", lines.len() - SHOWN)?;
        }
        self.hint().iter().try_for_each(|hint| write!(out, "\n{hint}"))
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Profile").field("stats", &self.stats).field("sites", &self.sites()).finish()
    }
}

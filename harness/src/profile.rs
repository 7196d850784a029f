//! Measuring with call sites.

use std::fmt;
use std::sync::OnceLock;

use boxscore_format::group::{self, Totals};
use boxscore_format::{Frame, Site, Stats};
use boxscore_runtime::{Detail, Outcome, Own, PerProcess, Reach, Tallies};
use boxscore_symbols::{Reader, Resolved};

use crate::workspace;

/// Counts the allocations of `work`, and records the kind, type and line of each. It covers the
/// same threads as [`measure`](crate::measure()): this one, and those that `work` starts.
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
/// If [`Alloc`](crate::Alloc) is not the global allocator, or std is linked
/// dynamically.
#[track_caller]
pub fn profile<T>(work: impl FnOnce() -> T) -> (T, Profile) {
    record(Reach::StartedThreads, work)
}

/// Counts the allocations made while `future` is polled, as
/// [`measure_future`](crate::measure_future) does, and records the kind, type and line of each.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let request = async {
///     let task = boxscore::carry_future(async { vec![0u8; 4096] });
///     tokio::spawn(task).await
/// };
/// let (_, profile) = boxscore::profile_future(request).await;
/// assert!(profile.sites().iter().any(|site| site.bytes == 4096));
/// # });
/// ```
///
/// # Panics
///
/// When polled, if `Alloc` is not the global allocator, or std is linked dynamically.
pub fn profile_future<F: Future>(future: F) -> impl Future<Output = (F::Output, Profile)> {
    boxscore_runtime::measure_future(Detail::Blocks, future, Profile::of)
}

#[track_caller]
pub(crate) fn record<T>(reach: Reach, work: impl FnOnce() -> T) -> (T, Profile) {
    let (value, outcome) = boxscore_runtime::measure(reach, Detail::Blocks, work);
    (value, Profile::of(outcome))
}

/// Counts and call sites, from [`profile`]. Printing it lists the top sites.
///
/// Debug information is read the first time that sites are asked for.
pub struct Profile {
    stats: Stats,
    tallies: Tallies,
    resolved: Own<OnceLock<Resolved>>,
}

impl Profile {
    pub(crate) fn of(Outcome { stats, tallies, .. }: Outcome) -> Profile {
        Profile {
            stats,
            tallies,
            resolved: Own::new(OnceLock::new),
        }
    }

    /// What [`measure`](crate::measure()) would have returned.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// One site for each call stack, most allocations first. They sum to [`stats`](Self::stats).
    pub fn sites(&self) -> &[Site] {
        &self.resolved().recordings[0].sites
    }

    /// The frames of one of this profile's sites, innermost first.
    pub fn stack<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = &'a Frame> {
        site.stack
            .iter()
            .filter_map(|&index| self.resolved().frames.get(index as usize))
    }

    /// Advice for the user on how to get exact types and lines, if this build lacks them or can
    /// only guess them.
    pub fn hint(&self) -> Option<&'static str> {
        self.resolved().hint
    }

    fn resolved(&self) -> &Resolved {
        /// Reading debug information is slow, so all profiles share what has been read.
        static READER: PerProcess<Reader> = PerProcess::empty();

        let resolve = || {
            let recording = self.tallies.recording();
            READER.with(workspace::reader, |reader| {
                recording.with(|recording| reader.resolve(vec![recording]))
            })
        };
        self.resolved.with(|resolved| resolved.get_or_init(resolve))
    }

    /// Whether a site is the buffer in which `cargo test` keeps what a test prints.
    fn is_captured_output(&self, site: &Site) -> bool {
        let is_own = |frame: &Frame| frame.file.is_some() && frame.file == site.origin.file;
        let mut inner = self.stack(site).take_while(|frame| !is_own(frame));
        inner.any(|frame| frame.function.ends_with("print_to_buffer_if_capture_used"))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;

        let stats = self.stats;
        write!(
            out,
            "allocations: {}, bytes: {}, peak: {}, net: {}",
            stats.allocs, stats.bytes, stats.peak_bytes, stats.net_bytes
        )?;
        let sites = self.sites().iter();
        let (captured, sites): (Vec<_>, _) = sites.partition(|site| self.is_captured_output(site));
        let lines = group::by_line(sites);
        let (top, rest) = lines.split_at(SHOWN.min(lines.len()));
        for line in top {
            write_row(out, line.origin(), line.totals)?;
        }
        if !rest.is_empty() {
            let allocs: f64 = rest.iter().map(|line| line.totals.allocs).sum();
            write!(out, "\n{allocs:>7}  from {} more lines", rest.len())?;
        }
        if !captured.is_empty() {
            let what = "libtest's capture of printed output, which `-- --nocapture` turns off";
            write_row(out, what, Totals::of(captured))?;
        }
        if let doubtful @ 1.. = stats.doubtful_allocs {
            write!(
                out,
                "\nOther threads made {doubtful} more while it waited for one of them."
            )?;
        }
        if let Some(hint) = self.hint() {
            write!(out, "\n{hint}")?;
        }
        Ok(())
    }
}

fn write_row(out: &mut fmt::Formatter<'_>, what: impl fmt::Display, totals: Totals) -> fmt::Result {
    write!(out, "\n{:>7}  {what}  ({} B", totals.allocs, totals.bytes)?;
    if totals.leaked_bytes > 0.0 {
        write!(out, ", {} B still live", totals.leaked_bytes)?;
    }
    write!(out, ")")
}

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Profile")
            .field("stats", &self.stats)
            .field("sites", &self.sites())
            .finish()
    }
}

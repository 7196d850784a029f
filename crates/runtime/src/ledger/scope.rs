//! One open measurement.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::doubt::Doubt;
use super::members::Members;
use crate::counters::Totals;
use crate::slot::{Tag, Tie};

/// Names a set of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolId(pub(super) u64);

impl PoolId {
    /// Returns an id that no pool has had before.
    pub fn unused() -> PoolId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        PoolId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Whose allocations a scope counts, beside those of the code that runs in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// No other thread's allocations.
    Nobody,
    /// The allocations of the threads that the code starts.
    StartedThreads,
    /// The allocations of the threads that the code starts, and of this pool's threads.
    Pool(PoolId),
    /// The allocations of every thread.
    Process,
}

impl Reach {
    /// Whether the scope also counts threads that were already running when it opened.
    pub(super) fn is_wide(self) -> bool {
        matches!(self, Reach::Pool(_) | Reach::Process)
    }

    /// Whether the scope follows the measured code into the threads that it starts, without
    /// counting every thread. Such a scope must report when an outside thread may have done some of
    /// its work.
    pub(super) fn follows_threads(self) -> bool {
        matches!(self, Reach::StartedThreads | Reach::Pool(_))
    }
}

pub(super) struct Scope {
    pub(super) tag: Tag,
    pub(super) reach: Reach,
    pub(super) members: Members,
    pub(super) doubt: Option<Doubt>,
    /// The slot index of the thread that opened the scope, and that slot's `handovers` at the time.
    /// `None` for the scope of a future.
    pub(super) opened_by: Option<(usize, u64)>,
    /// Whether the scope has only ever had one thread.
    pub(super) is_lone: bool,
    /// Whether this scope is paused while a nested scope counts in its place. No thread may join a
    /// paused scope.
    pub(super) is_resting: bool,
    /// The outer scope that is paused while this scope counts in its place.
    pub(super) resting_parent: Option<Tag>,
    /// What threads that began in the scope freed as they ended, after the measured code had
    /// returned. A thread that also allocated in that time is left out.
    pub(super) late: Totals,
}

impl Scope {
    /// Whether a thread belongs in the scope now, given its `ties` to scopes and pools.
    pub(super) fn reaches(&self, ties: &[Tie]) -> bool {
        // The search runs backwards, since the latest tie is the likeliest to match.
        let has = |wanted: Tie| ties.iter().rev().any(|&tie| tie == wanted);
        match self.reach {
            _ if self.is_resting => false,
            Reach::Nobody | Reach::StartedThreads => has(Tie::Scope(self.tag)),
            Reach::Pool(PoolId(pool)) => has(Tie::Scope(self.tag)) || has(Tie::Pool(pool)),
            Reach::Process => true,
        }
    }
}

/// The open scopes, by tag.
pub(super) struct Scopes(pub(super) BTreeMap<Tag, Scope>);

impl Scopes {
    /// The scope with this tag, or `None` once that scope has closed.
    pub(super) fn find(&mut self, tag: Tag) -> Option<&mut Scope> {
        self.0.get_mut(&tag)
    }

    pub(super) fn get(&mut self, tag: Tag) -> &mut Scope {
        self.find(tag).expect("the scope is open")
    }

    pub(super) fn all(&mut self) -> impl Iterator<Item = &mut Scope> {
        self.0.values_mut()
    }
}

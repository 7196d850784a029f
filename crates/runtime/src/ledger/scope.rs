//! One open measurement.

use std::sync::atomic::{AtomicU64, Ordering};

use super::doubt::Doubt;
use super::members::Members;
use crate::counters::Totals;
use crate::slot::{Tag, Tie};

/// Names a set of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolId(pub(super) u64);

impl PoolId {
    /// One that has not been used.
    pub fn unused() -> PoolId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        PoolId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Whose allocations a scope counts, beside those of the code that runs in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Nobody's.
    Nobody,
    /// Those of the threads that the code starts.
    StartedThreads,
    /// Those of started threads, and of this pool's.
    Pool(PoolId),
    /// Those of every thread.
    Process,
}

impl Reach {
    /// Whether it takes in threads that already run.
    pub(super) fn is_wide(self) -> bool {
        matches!(self, Reach::Pool(_) | Reach::Process)
    }

    /// Whether it stands for all that a closure does, and so must own up to doubt.
    pub(super) fn follows_threads(self) -> bool {
        matches!(self, Reach::StartedThreads | Reach::Pool(_))
    }
}

pub(super) struct Scope {
    pub(super) tag: Tag,
    pub(super) reach: Reach,
    pub(super) members: Members,
    pub(super) doubt: Option<Doubt>,
    /// The slot of the thread that opened it, and that thread's count of handovers then.
    pub(super) opened_by: Option<(usize, u64)>,
    /// It has only ever had one thread.
    pub(super) is_lone: bool,
    /// A scope nested in it is counting in its place.
    pub(super) is_resting: bool,
    /// The scope that rests while this one is open.
    pub(super) resting_parent: Option<Tag>,
    /// What newcomers freed on their way out, after the work had returned.
    pub(super) late: Totals,
}

impl Scope {
    /// Whether a thread with these ties belongs in it now.
    pub(super) fn reaches(&self, ties: &[Tie]) -> bool {
        // The latest tie is the likeliest.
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
pub(super) struct Scopes {
    places: Vec<Option<Scope>>,
    free: Vec<usize>,
    last_serial: u64,
}

impl Scopes {
    pub(super) const fn new() -> Scopes {
        Scopes {
            places: Vec::new(),
            free: Vec::new(),
            last_serial: 0,
        }
    }

    pub(super) fn add(&mut self, make: impl FnOnce(Tag) -> Scope) -> Tag {
        let index = self.free.pop().unwrap_or(self.places.len());
        if index == self.places.len() {
            self.places.push(None);
        }
        self.last_serial += 1;
        let tag = Tag {
            index,
            serial: self.last_serial,
        };
        self.places[index] = Some(make(tag));
        tag
    }

    pub(super) fn remove(&mut self, tag: Tag) -> Scope {
        self.free.push(tag.index);
        self.places[tag.index]
            .take()
            .expect("a scope is closed once")
    }

    /// `None` once it has closed.
    pub(super) fn find(&mut self, tag: Tag) -> Option<&mut Scope> {
        self.places[tag.index]
            .as_mut()
            .filter(|scope| scope.tag == tag)
    }

    pub(super) fn get(&mut self, tag: Tag) -> &mut Scope {
        self.find(tag).expect("the scope is open")
    }

    pub(super) fn all(&mut self) -> impl Iterator<Item = &mut Scope> {
        self.places.iter_mut().flatten()
    }
}

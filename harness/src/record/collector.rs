//! The part of a profile that its threads share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::owners::Pages;
use super::recorder::Recorder;
use super::tally::{Sums, Tally};
use crate::capture::{self, StackId};
use crate::hook::thread;
use crate::lock;

/// Its locks are taken only when a thread meets a stack or a page of memory for the first time.
#[derive(Default)]
pub(crate) struct Collector {
    pub(super) pages: Pages,
    tallies: Mutex<Vec<(StackId, Arc<Tally>)>>,
    /// Recorders pass from thread to thread, so that short-lived threads add no memory.
    idle: Mutex<Vec<Recorder>>,
    /// How many times a new peak was set.
    peaks: AtomicI64,
    muted: AtomicBool,
}

impl Collector {
    pub(crate) fn new() -> Arc<Collector> {
        let _paused = thread::pause();
        capture::prepare();
        Arc::default()
    }

    /// While muted, a profile notes frees of its blocks and ignores new allocations.
    pub(crate) fn set_muted(&self, muted: bool) {
        self.muted.store(muted, Relaxed);
    }

    #[inline(always)]
    pub(super) fn is_muted(&self) -> bool {
        self.muted.load(Relaxed)
    }

    /// Only one thread does this at a time: the profile's only one, or one that holds the ledger.
    #[inline(always)]
    pub(crate) fn note_peak(&self) {
        self.peaks.store(self.peaks() + 1, Relaxed);
    }

    #[inline(always)]
    pub(super) fn peaks(&self) -> i64 {
        self.peaks.load(Relaxed)
    }

    pub(super) fn lend_recorder(&self) -> Recorder {
        lock(&self.idle).pop().unwrap_or_default()
    }

    pub(super) fn take_back(&self, recorder: Recorder) {
        lock(&self.idle).push(recorder);
    }

    #[cold]
    pub(super) fn new_tally(&self, stack: StackId) -> Arc<Tally> {
        let tally = Arc::new(Tally::new());
        lock(&self.tallies).push((stack, Arc::clone(&tally)));
        tally
    }

    /// Each stack's figures so far, over all threads.
    pub(crate) fn sums(&self) -> Vec<(StackId, Sums)> {
        let mut sums = FxHashMap::<StackId, Sums>::default();
        for (stack, tally) in lock(&self.tallies).iter() {
            sums.entry(*stack).or_default().add(&tally.read(self.peaks()));
        }
        sums.into_iter().collect()
    }
}

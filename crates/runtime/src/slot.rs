//! A slot: all the state that the runtime keeps for one thread.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::book::{Block, Listener, Recorder};
use crate::capture::Capturer;
use crate::counters::Counters;
use crate::own::{Lock, Paused};

/// Identifies a scope (an open measurement). A tag is never used again.
pub(crate) type Tag = u64;

/// Identifies a thread. An id is never used again, and is never 0.
pub(crate) type ThreadId = u64;

/// The main thread gets the first id, because it is the first thread to allocate.
pub(crate) const MAIN_THREAD: ThreadId = 1;

/// What a thread belongs to, and passes on to the threads that it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    Scope(Tag),
    Pool(u64),
    /// A thread that started this one, directly or not.
    Ancestor(ThreadId),
}

/// The runtime's state for one thread. Slots are reused and never freed, so any thread may read
/// one.
#[derive(Default)]
pub(crate) struct Slot {
    pub(crate) counters: Counters,
    /// The slot's index in the ledger.
    pub(crate) index: usize,
    /// The id of the thread that holds the slot, or 0 if no thread does.
    pub(crate) thread: AtomicU64,
    /// Whether the slot's thread has run its last destructor, and is giving the slot back.
    pub(crate) is_ending: AtomicBool,
    /// Whether the thread is in a scope that wants to know which threads it wakes or is woken by.
    pub(crate) minds_wakeups: AtomicBool,
    /// The thread that began the chain of wake-ups that last woke this thread. At first, that is
    /// this thread itself.
    pub(crate) awake_for: AtomicU64,
    /// Whether the thread's last wait timed out, so that no other thread caused it to be awake.
    pub(crate) has_timed_out: AtomicBool,
    /// The thread's scopes, pools and ancestors. Only it changes them, under the ledger's lock.
    pub(crate) ties: Lock<Vec<Tie>>,
    /// How often the slot's threads have started a thread, or handed their scopes on to other work.
    pub(crate) handovers: AtomicU64,
    desk: UnsafeCell<Desk>,
}

// SAFETY: only `Slot::desk` reaches the `UnsafeCell`, and only the slot's own thread may call that.
unsafe impl Sync for Slot where Desk: Send {}

impl Slot {
    pub(crate) fn new(index: usize) -> Slot {
        Slot {
            index,
            ..Slot::default()
        }
    }

    /// The id of the thread that holds the slot, or 0 if no thread does.
    #[inline(always)]
    pub(crate) fn id(&self) -> ThreadId {
        self.thread.load(Relaxed)
    }

    /// # Safety
    ///
    /// The calling thread holds the slot, and `work` does not open the desk again.
    #[inline(always)]
    pub(crate) unsafe fn desk<R>(&self, _: &Paused, work: impl FnOnce(&Slot, &mut Desk) -> R) -> R {
        // SAFETY: the caller's promise. Counting is paused, so the hook stays out too.
        work(self, unsafe { &mut *self.desk.get() })
    }
}

/// The part of a thread's state that only that thread touches: its unwinder and its recorders.
#[derive(Default)]
pub(crate) struct Desk {
    pub(crate) capturer: Capturer,
    /// One recorder for each book (profile) that the thread's allocations are recorded in.
    pub(crate) recorders: Vec<Recorder>,
    /// One listener for each other open book, since the thread may free that book's blocks.
    pub(crate) listeners: Vec<Listener>,
    /// Whether there is no listener and exactly one recorder, whose tallies no other thread shares.
    /// That allows a fast path with no loop.
    is_simple: bool,
}

impl Desk {
    /// Chooses the fast or the slow path. Call this after any change to the recorders or listeners.
    pub(crate) fn note_change(&mut self) {
        let is_guest = self.recorders.iter().any(Recorder::is_guest);
        self.is_simple = self.recorders.len() == 1 && self.listeners.is_empty() && !is_guest;
        self.capturer.set_frugal(is_guest);
    }

    /// The number of the current stack, or 0 if this thread records in no profile.
    #[inline(always)]
    pub(crate) fn capture(&mut self) -> u32 {
        if self.recorders.is_empty() {
            0
        } else {
            self.capturer.capture()
        }
    }

    /// Counts and records a new or resized block. Returns whether the thread must report to the
    /// ledger.
    #[inline(always)]
    pub(crate) fn allocated(&mut self, call: u32, block: Block, counters: &Counters) -> bool {
        let mut must_report = false;
        let is_past_limit = counters.count_alloc(
            block.size,
            block.old_size,
            #[inline(always)]
            |net| {
                // With one book there is no loop, so the compiler has nothing to hoist and spill.
                must_report = match (&mut self.recorders[..], self.is_simple) {
                    ([recorder], true) => recorder.allocated(call, block, net),
                    _ => self.allocated_in_each(call, block, net),
                };
            },
        );
        must_report || is_past_limit
    }

    #[inline(never)]
    fn allocated_in_each(&mut self, call: u32, block: Block, net: i64) -> bool {
        let mut must_report = false;
        for recorder in &mut self.recorders {
            must_report |= recorder.in_turn(|recorder| recorder.allocated(call, block, net));
        }
        if let Some(old_size) = block.old_size {
            for listener in &mut self.listeners {
                listener.end_move(old_size);
            }
        }
        must_report
    }

    /// Counts a free, which is yet to be passed on to the allocator.
    #[inline(always)]
    pub(crate) fn freed(&mut self, block: usize, size: usize, counters: &Counters) {
        let mut is_sample = false;
        counters.count_free(size, || {
            is_sample = match (&mut self.recorders[..], self.is_simple) {
                ([recorder], true) => recorder.freed(block, size),
                _ => self.freed_in_each(block, size),
            };
        });
        if is_sample {
            self.finish_sample(block);
        }
    }

    #[cold]
    #[inline(never)]
    fn finish_sample(&mut self, block: usize) {
        let freed_by = self.capturer.capture();
        for recorder in &self.recorders {
            recorder.book().finish_sample(block, Some(freed_by));
        }
    }

    /// Records a free in every open profile. Returns whether the block is a sample.
    #[inline(never)]
    fn freed_in_each(&mut self, block: usize, size: usize) -> bool {
        let mut is_sample = false;
        for recorder in &mut self.recorders {
            is_sample |= recorder.in_turn(|recorder| recorder.freed(block, size));
        }
        for listener in &mut self.listeners {
            listener.freed(block, size);
        }
        is_sample
    }

    /// The size of a whole program's live block, and the stack that made it. `None` if unrecorded.
    #[inline(always)]
    pub(crate) fn look_up(&mut self, block: usize) -> Option<(usize, u32)> {
        self.recorders.first_mut()?.cursor.look_up(block)
    }

    /// Notes that a `realloc` of `block` is about to be tried. Once `realloc` has freed the block,
    /// another thread may be given its address, so the block is looked up first.
    #[inline(always)]
    pub(crate) fn begin_move(&mut self, block: usize) {
        for recorder in &mut self.recorders {
            recorder.begin_move(block);
        }
        for listener in &mut self.listeners {
            listener.cursor.begin_move(block);
        }
    }

    pub(crate) fn cancel_move(&mut self, block: usize) {
        for recorder in &mut self.recorders {
            recorder.cursor.cancel_move(block);
        }
        for listener in &mut self.listeners {
            listener.cursor.cancel_move(block);
        }
    }
}

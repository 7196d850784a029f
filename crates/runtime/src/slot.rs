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

/// A link from a thread to a scope (an open measurement), a thread pool or an ancestor. A new
/// thread inherits the ties of the thread that starts it.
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
    /// The slot's index in `Ledger::threads`.
    pub(crate) index: usize,
    /// The id of the thread that holds the slot, or 0 if no thread does.
    pub(crate) thread: AtomicU64,
    /// Whether the slot's thread has run its last destructor, and is giving the slot back.
    pub(crate) is_ending: AtomicBool,
    /// Whether the thread is in a measurement that tracks wake-ups, to detect work that threads
    /// outside the measurement do for it.
    pub(crate) minds_wakeups: AtomicBool,
    /// The id of the thread on whose behalf this thread was last woken. If a measured thread A
    /// wakes an unmeasured B, and B then wakes C, then C is awake for A. Until the first wake-up,
    /// this is the thread's own id.
    pub(crate) awake_for: AtomicU64,
    /// The value that `awake_for` had when this thread last tried to wake another, or 0 if it has
    /// never tried.
    pub(crate) passed_on: AtomicU64,
    /// The id of the thread for which this thread's last wake-up call was meant, or 0 if that is
    /// not known. It is the thread that last waited at the same address, even if it was not waiting
    /// when the call was made.
    pub(crate) last_signalled: AtomicU64,
    /// Whether the thread's last wait ended with a timeout, and not because another thread woke it.
    pub(crate) has_timed_out: AtomicBool,
    /// The thread's scopes, pools and ancestors. Only the thread itself changes this list, and it
    /// holds the ledger's lock to do so.
    pub(crate) ties: Lock<Vec<Tie>>,
    /// How many times the threads that have held this slot have started a thread or made a
    /// `Carrier`. Those are the two ways to pass a measurement on to another thread.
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
    /// The calling thread must hold the slot, and `work` must not call `desk` again.
    #[inline(always)]
    pub(crate) unsafe fn desk<R>(&self, _: &Paused, work: impl FnOnce(&Slot, &mut Desk) -> R) -> R {
        // SAFETY: the caller promises exclusive access. Counting is paused, so an allocation inside
        // `work` does not make the allocator hook borrow the desk again.
        work(self, unsafe { &mut *self.desk.get() })
    }
}

/// The part of a thread's state that only that thread touches: its unwinder and its recorders.
#[derive(Default)]
pub(crate) struct Desk {
    pub(crate) capturer: Capturer,
    /// One recorder for each book (profile) that the thread's allocations are recorded in.
    pub(crate) recorders: Vec<Recorder>,
    /// One listener for each open profile that the thread does not record in. The thread may still
    /// free that profile's blocks, and the listener notes those frees.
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

    /// Captures the current stack, and returns its id. Returns 0 if this thread records in no
    /// profile.
    #[inline(always)]
    pub(crate) fn capture(&mut self) -> u32 {
        if self.recorders.is_empty() {
            0
        } else {
            self.capturer.capture()
        }
    }

    /// Counts and records a new or resized block. Returns whether the thread must now call
    /// `Ledger::report`, because there may be a new peak or a new timeline interval is due.
    #[inline(always)]
    pub(crate) fn allocated(&mut self, call: u32, block: Block, counters: &Counters) -> bool {
        let mut must_report = false;
        let is_past_limit = counters.count_alloc(
            block.size,
            block.old_size,
            #[inline(always)]
            |net| {
                // The usual case of one recorder avoids a loop, since the compiler would hoist
                // values out of the loop and spill them to the stack.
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

    /// Counts and records a free. Call this before the allocator frees the block.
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

    /// Records a free in every open profile. Returns whether any of them was sampling the block.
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

    /// The size of a live block, and the id of the stack that allocated it. `None` if the block was
    /// not recorded. Use this only when a whole program is recorded, since only then are sizes
    /// kept.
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

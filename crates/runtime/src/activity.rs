//! Keeps [`boxscore_format::recording::activity`]'s file up to date with whose code each thread is
//! running: the program's, the recorder's or the allocator's.

use std::io;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI64, AtomicPtr, compiler_fence};

use boxscore_format::recording::activity::{Activity, FILE_BYTES, Head, MOST_ROWS, Row};

use crate::os::files;
use crate::os::threads::SystemId;
use crate::slot::Slot;

#[repr(C)]
struct Table {
    head: Head<AtomicI64>,
    rows: [Row<AtomicI64>; MOST_ROWS],
}

const _: () = assert!(size_of::<Table>() == FILE_BYTES);

/// The mapped activity file, or null if this process is not being timed.
static TABLE: AtomicPtr<Table> = AtomicPtr::new(null_mut());

/// Makes the file at `path`, and starts to write to it.
pub(crate) fn start(path: &Path) -> io::Result<()> {
    files::create_for_any_user(path)?;
    let table = files::append_shared(path, FILE_BYTES)?;
    TABLE.store(table.as_ptr().cast(), Relaxed);
    Ok(())
}

/// Stops writing to the file. The child of a fork calls this, since it shares its parent's mapping
/// and would overwrite its parent's rows.
pub(crate) fn stop() {
    TABLE.store(null_mut(), Relaxed);
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    !TABLE.load(Relaxed).is_null()
}

/// Writes to the activity file whose code is running during one call of the allocator: the
/// recorder's, then the allocator's, and at last the program's again.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Timer {
    /// The `activity` field of the thread's row, or `None` if this call is not timed.
    word: Option<&'static AtomicI64>,
    /// The stack that the allocator's time is charged to, as the id of its innermost call. It is 0
    /// if the stack is not known.
    pub(crate) call: u32,
}

impl Timer {
    /// A timer that does nothing, for a call that is not timed.
    pub(crate) const OFF: Timer = Timer {
        word: None,
        call: 0,
    };

    /// Notes that the thread that holds `slot` has entered the recorder, and counts the call.
    #[inline(always)]
    pub(crate) fn start(slot: &Slot) -> Timer {
        // SAFETY: `TABLE` is null, or points to a mapping of a `Table`'s size that is never
        // unmapped.
        let Some(table) = (unsafe { TABLE.load(Relaxed).as_ref() }) else {
            return Timer::OFF;
        };
        let row = table.rows.get(slot.index);
        let thread = slot.id() as i64;
        if row.is_none_or(|row| row.thread.load(Relaxed) != thread) {
            table.introduce(slot.index, thread);
        }
        let Some(row) = row else { return Timer::OFF };
        let timer = Timer {
            word: Some(&row.activity),
            call: 0,
        };
        timer.say(Activity::Recorder);
        row.calls.store(row.calls.load(Relaxed) + 1, Relaxed);
        timer
    }

    /// The same timer, with the allocator's time charged to the stack `call`.
    #[inline(always)]
    pub(crate) fn charging(self, call: u32) -> Timer {
        Timer { call, ..self }
    }

    /// Runs `real`, and charges its time to the allocator. The time after that is charged to the
    /// recorder, which has yet to record the new block.
    #[inline(always)]
    pub fn allocating<T>(self, real: impl FnOnce() -> T) -> T {
        self.say(Activity::Allocator(self.call));
        let result = real();
        self.say(Activity::Recorder);
        result
    }

    /// Runs `real`, and charges its time to the allocator. The time after that is charged to the
    /// program, since a free is recorded before the allocator runs.
    #[inline(always)]
    pub fn freeing(self, real: impl FnOnce()) {
        self.say(Activity::Allocator(self.call));
        real();
        self.stop();
    }

    /// Notes that the thread is returning to the program's own code.
    #[inline(always)]
    pub(crate) fn stop(self) {
        self.say(Activity::Program);
    }

    #[inline(always)]
    fn say(self, activity: Activity) {
        if let Some(word) = self.word {
            // The optimiser knows that `malloc` never reads this word, so without the fences it
            // could move the store past that call, or drop the store.
            compiler_fence(SeqCst);
            word.store(activity.to_word(), Relaxed);
            compiler_fence(SeqCst);
        }
    }
}

impl Table {
    /// Gives the row with this index to the calling thread.
    #[cold]
    #[inline(never)]
    fn introduce(&self, index: usize, thread: i64) {
        if let Some(row) = self.rows.get(index) {
            row.system_id.store(SystemId::current().0.into(), Relaxed);
            row.thread.store(thread, Relaxed);
        }
        self.head.rows.fetch_max(index as i64 + 1, Relaxed);
    }
}

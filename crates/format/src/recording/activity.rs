//! What each thread of a program is doing at this moment, in a file that the program maps.
//!
//! The allocator hook stores a thread's [`Activity`] whenever that changes. `cargo boxscore` reads
//! the file thousands of times a second, and so learns where the time goes with no signal and no
//! clock in the hook. The file is a [`Head`] and then a [`Row`] for each thread.

/// If the folder of recordings has this file, each process keeps an activity file.
pub const WANTED_FILE: &str = "timing";

/// A process's activity file has the name of its recording, with this extension.
pub const EXTENSION: &str = "activity";

/// The size of the head, and of each row. Rows are this large so that no two threads write to the
/// same pair of cache lines.
pub const ROW_BYTES: usize = 128;

/// The size of the file.
pub const FILE_BYTES: usize = 64 << 10;

/// A process that has more threads than this at once cannot be timed.
pub const MOST_ROWS: usize = FILE_BYTES / ROW_BYTES - 1;

/// The start of the file.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(128))]
pub struct Head<N = i64> {
    /// How many rows are in use, or would be if there were room for them.
    pub rows: N,
}

/// The state of one thread. Once that thread has ended, a later thread reuses the row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(128))]
pub struct Row<N = i64> {
    /// An [`Activity`], as [`Activity::to_word`] gives it.
    pub activity: N,
    /// How many times the thread has called the allocator. If this differs between two readings,
    /// the thread has run in between.
    pub calls: N,
    /// The id that the operating system gives the thread.
    pub system_id: N,
    /// The recorder's own id for the thread. Unlike `system_id`, it is never reused for another
    /// thread.
    pub thread: N,
}

/// Reads the head and each complete row from `bytes`, which are the start of an activity file.
pub fn parse(bytes: &[u8]) -> (Head, impl Iterator<Item = Row>) {
    let mut rows = bytes.chunks_exact(ROW_BYTES).map(|row| {
        let word = |index: usize| row[index * 8..].first_chunk().copied();
        let [activity, calls, system_id, thread] =
            std::array::from_fn(|index| word(index).map_or(0, i64::from_ne_bytes));
        Row {
            activity,
            calls,
            system_id,
            thread,
        }
    });
    let first_word = rows.next().map_or(0, |head| head.activity);
    (Head { rows: first_word }, rows)
}

/// Whose code a thread is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The program's own code.
    Program,
    /// boxscore's recording code, which does not count as the program's time.
    Recorder,
    /// The real allocator, while it allocates, resizes or frees a block. The value identifies the
    /// stack that allocated the block, by the id of its innermost call.
    Allocator(u32),
}

impl Activity {
    /// The number that a [`Row`] stores. `Allocator(0)`, for a block with no known stack, gives the
    /// same number as `Program`.
    #[inline(always)]
    pub const fn to_word(self) -> i64 {
        match self {
            Activity::Program => 0,
            Activity::Recorder => -1,
            Activity::Allocator(call) => call as i64,
        }
    }

    /// Reads what [`to_word`](Self::to_word) gives.
    pub fn from_word(word: i64) -> Activity {
        match u32::try_from(word) {
            Ok(0) => Activity::Program,
            Ok(call) => Activity::Allocator(call),
            Err(_) => Activity::Recorder,
        }
    }
}

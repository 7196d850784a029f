//! Refuses to measure where the hook would miss allocations.

use std::fmt;
use std::hint::black_box;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::hook;
use crate::thread::{self, Attached};

/// Why nothing can be measured. Each message gives the fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The global allocator does not lead to this copy of the hook.
    NotInstalled,
    /// std has an allocator of its own.
    DynamicStd,
}

impl Problem {
    /// What is wrong in this process, if anything is.
    pub fn find() -> Option<Problem> {
        static IS_FINE: AtomicBool = AtomicBool::new(false);

        if IS_FINE.load(Relaxed) {
            return None;
        }
        if !hook::sees(|| Box::new(0_u8)) {
            return Some(Problem::NotInstalled);
        }
        // This allocates in code that is compiled into std itself.
        if !hook::sees(|| format!("{}{}", black_box(1), black_box(2))) {
            return Some(Problem::DynamicStd);
        }
        IS_FINE.store(true, Relaxed);
        None
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Problem::NotInstalled => {
                "boxscore's allocator is not installed, so nothing can be counted. \
                Add this to the test, example or program:\n\n\
                #[global_allocator]\n\
                static ALLOC: boxscore::Alloc = boxscore::Alloc::system();\n\n\
                If it is there already, check that it is from this version of boxscore, \
                and that std is not linked dynamically."
            }
            Problem::DynamicStd => {
                "std is linked dynamically, so boxscore cannot see what it allocates. \
                That happens in a proc-macro crate's unit tests, with a `dylib` dependency, and with \
                `-Cprefer-dynamic`. Measure in a binary that links std statically, such as a test in `tests/`."
            }
        })
    }
}

/// The calling thread's slot, to measure with.
#[track_caller]
pub(super) fn attach() -> Attached {
    if let Some(problem) = Problem::find() {
        panic!("{problem}");
    }
    thread::attach().expect("measured code never runs inside boxscore's own work")
}

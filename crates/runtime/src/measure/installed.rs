//! Refuses to measure where the hook would miss allocations.

use std::hint::black_box;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::hook;
use crate::thread::{self, Attached};

const NOT_INSTALLED: &str = "boxscore's allocator is not installed, so nothing can be counted. \
    Add this to the test, example or program:\n\n\
    #[global_allocator]\n\
    static ALLOC: boxscore::Alloc = boxscore::Alloc::system();\n\n\
    If it is there already, check that it is from this version of boxscore, \
    and that std is not linked dynamically.";

const DYNAMIC_STD: &str = "std is linked dynamically, so boxscore cannot see what it allocates. \
    That happens in a proc-macro crate's unit tests, with a `dylib` dependency, and with \
    `-Cprefer-dynamic`. Measure in a binary that links std statically, such as a test in `tests/`.";

/// Why nothing can be measured in this process, and how to mend that. `None` if all is well.
pub fn find_problem() -> Option<&'static str> {
    static IS_FINE: AtomicBool = AtomicBool::new(false);

    if IS_FINE.load(Relaxed) {
        return None;
    }
    if !hook::sees(|| Box::new(0_u8)) {
        return Some(NOT_INSTALLED);
    }
    // This allocates in code that is compiled into std itself.
    if !hook::sees(|| format!("{}{}", black_box(1), black_box(2))) {
        return Some(DYNAMIC_STD);
    }
    IS_FINE.store(true, Relaxed);
    None
}

/// The calling thread's slot (its per-thread state). Panics if nothing can be measured.
#[track_caller]
pub(super) fn attach() -> Attached {
    if let Some(problem) = find_problem() {
        panic!("{problem}");
    }
    thread::attach().expect("measured code never runs inside boxscore's own work")
}

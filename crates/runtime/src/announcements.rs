//! Notices when a test harness announces its next case.
//!
//! libtest and libtest-mimic print `test NAME ... `, and flush that, before they run a case. Those
//! moments are written to the journal (the log of every allocation and free, in order), so that
//! each allocation can be assigned to its case.

use std::ffi::c_int;
use std::sync::OnceLock;

use boxscore_format::recording::journal::ANNOUNCEMENT_END;

use crate::os::imports::{self, stand_ins};
use crate::os::threads::keeping_errno;

const STANDARD_OUTPUT: c_int = 1;
const SEEK_CUR: c_int = 1;

static ON_ANNOUNCEMENT: OnceLock<fn(Option<u64>)> = OnceLock::new();

unsafe extern "C" {
    safe fn lseek(file: c_int, offset: i64, whence: c_int) -> i64;
}

/// From now on, calls `note` whenever the harness prints the name of its next test case. `note`
/// gets the position in standard output, or `None` if the output is a pipe or a terminal.
pub(crate) fn listen(note: fn(Option<u64>)) {
    if ON_ANNOUNCEMENT.set(note).is_ok() {
        // SAFETY: the replacement for `write` passes its call on to the original, and this runs
        // once.
        unsafe { imports::redirect(&redirections()) };
    }
}

stand_ins! {
    WRITE = c"write":
    fn write(file: c_int, bytes: *const u8, length: usize) -> isize, |pass_on| {
        let written = pass_on();
        if file == STANDARD_OUTPUT && written > 0 {
            // SAFETY: `write` has just read `written` bytes from this buffer, so they are readable.
            // A program prints only bytes that it has initialised.
            after_printing(unsafe { std::slice::from_raw_parts(bytes, written as usize) });
        }
        written
    }
}

fn after_printing(text: &[u8]) {
    let is_announcement = text.ends_with(ANNOUNCEMENT_END.as_bytes());
    if let Some(note) = ON_ANNOUNCEMENT.get().filter(|_| is_announcement) {
        keeping_errno(|| note(u64::try_from(lseek(STANDARD_OUTPUT, 0, SEEK_CUR)).ok()));
    }
}

//! Notes in the journal when a test harness announces its next case.
//!
//! libtest and libtest-mimic print `test NAME ... `, and flush that, before they run a case. So the
//! reader can share the journal out among all the cases that ran in one process.

use std::ffi::c_int;

use boxscore_format::recording::journal::ANNOUNCEMENT_END;

use crate::os::imports::{self, Import};
use crate::os::threads::keeping_errno;

const STANDARD_OUTPUT: c_int = 1;
const SEEK_CUR: c_int = 1;

static WRITE: Import = Import::new(c"write");
static ON_ANNOUNCEMENT: std::sync::OnceLock<fn(u64)> = std::sync::OnceLock::new();

type Write = unsafe extern "C" fn(c_int, *const u8, usize) -> isize;

/// From now on, `note` gets the length of the output at each announcement.
pub(crate) fn listen(note: fn(u64)) {
    if ON_ANNOUNCEMENT.set(note).is_ok() {
        // SAFETY: the stand-in passes its call on, and this runs once.
        unsafe { imports::redirect(&[(&WRITE, write as *const ())]) };
    }
}

unsafe extern "C" fn write(file: c_int, bytes: *const u8, length: usize) -> isize {
    unsafe extern "C" {
        safe fn lseek(file: c_int, offset: i64, whence: c_int) -> i64;
    }
    // SAFETY: this stands in only once the import is redirected, and the arguments are the caller's.
    let written = unsafe { WRITE.original::<Write>()(file, bytes, length) };
    if file == STANDARD_OUTPUT && written > 0 {
        // SAFETY: `write` has just read `written` bytes from this buffer, so they are readable. A
        // program prints only bytes that it has initialised.
        let text = unsafe { std::slice::from_raw_parts(bytes, written as usize) };
        if let Some(note) = ON_ANNOUNCEMENT
            .get()
            .filter(|_| text.ends_with(ANNOUNCEMENT_END.as_bytes()))
        {
            keeping_errno(|| u64::try_from(lseek(file, 0, SEEK_CUR)).map(note)).ok();
        }
    }
    written
}

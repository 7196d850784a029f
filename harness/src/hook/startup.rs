//! Runs the whole-program profile from before `main` until the process exits.

use std::ffi::c_int;

use crate::program;

/// Only the build that `cargo boxscore` makes registers this, so no other build of a program can
/// be made to write a profile.
#[cfg_attr(boxscore_unmerged, used)]
#[cfg_attr(not(boxscore_unmerged), allow(dead_code))]
#[cfg_attr(all(boxscore_unmerged, target_vendor = "apple"), unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(all(boxscore_unmerged, windows), unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(all(boxscore_unmerged, unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = before_main;

extern "C" fn before_main() {
    unsafe extern "C" {
        fn atexit(callback: extern "C" fn()) -> c_int;
    }
    extern "C" fn at_exit() {
        program::finish();
    }

    let Some(attached) = super::thread::attach() else { return };
    let _paused = super::thread::pause();
    let Some(path) = std::env::var_os(program::OUTPUT_VARIABLE) else { return };
    // SAFETY: no other thread runs yet, and `at_exit` lives as long as the process. Removing the
    // variable keeps child processes from writing to the same file.
    unsafe {
        std::env::remove_var(program::OUTPUT_VARIABLE);
        atexit(at_exit);
    }
    program::start(path.into(), attached.slot);
}

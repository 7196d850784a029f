//! Notices a library that is opened with `RTLD_DEEPBIND`, whose `malloc` calls bypass the recorder.

use std::arch::naked_asm;
use std::ffi::{c_char, c_int, c_void};

use boxscore_format::recording::roll::Kind;

use crate::next::next;
use crate::processes::bytes_of;

const RTLD_DEEPBIND: c_int = 8;

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

next! {
    fn dlopen(*const c_char, c_int) -> *mut c_void;
}

/// Reports a library that is opened with `RTLD_DEEPBIND`. Returns the real `dlopen`, to jump to.
unsafe extern "C" fn before_open(path: *const c_char, flags: c_int) -> Open {
    if flags & RTLD_DEEPBIND != 0 {
        // SAFETY: `path` is what `dlopen` was given, so it is null or a C string.
        let path = unsafe { bytes_of(path) };
        boxscore_runtime::roll::report(Kind::DeepBound, std::process::id(), 0, path);
    }
    real::dlopen().expect("a program that calls it has it")
}

/// Calls `before_open`, and then jumps to the real `dlopen`. It must jump and not call, because the
/// loader identifies the caller by the return address, and searches that caller's library paths.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rdi",
        "push rsi",
        // The stack must be aligned for the call.
        "push rsi",
        "call {before}",
        "pop rsi",
        "pop rsi",
        "pop rdi",
        "jmp rax",
        before = sym before_open,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x0, x1, [sp, #-32]!",
        "str x30, [sp, #16]",
        "bl {before}",
        "mov x16, x0",
        "ldr x30, [sp, #16]",
        "ldp x0, x1, [sp], #32",
        "br x16",
        before = sym before_open,
    );
}

//! Wraps the functions that start programs and wait for them.
//!
//! Each wrapper reports to the roll, the file that lists the run's processes. That is how
//! `cargo boxscore` notices a program that was started but never began to record.

use std::ffi::{CStr, c_char, c_int, c_void};

use boxscore_format::recording::file::{PRELOADED_LIBRARY, PRELOADED_VARIABLE};
use boxscore_format::recording::roll::Kind;
use boxscore_runtime::roll::report;

use crate::next::next;

type Text = *const c_char;
type Texts = *const Text;
type Pointer = *mut c_void;

next! {
    fn execve(Text, Texts, Texts) -> c_int;
    fn execvpe(Text, Texts, Texts) -> c_int;
    fn fexecve(c_int, Texts, Texts) -> c_int;
    fn posix_spawn(*mut u32, Text, Pointer, Pointer, Texts, Texts) -> c_int;
    fn posix_spawnp(*mut u32, Text, Pointer, Pointer, Texts, Texts) -> c_int;
    fn system(Text) -> c_int;
    fn popen(Text, Text) -> Pointer;
    fn wait4(c_int, *mut c_int, c_int, Pointer) -> c_int;
    fn waitid(c_int, u32, *mut Child, c_int) -> c_int;
}

unsafe extern "C" {
    static mut environ: Texts;
    safe fn on_exit(callback: extern "C" fn(c_int, Pointer), data: Pointer) -> c_int;
}

/// Registers an exit handler that logs this process's exit code, since its parent might never wait
/// for it.
pub(crate) fn report_exit() {
    extern "C" fn exited(code: c_int, _: Pointer) {
        report(Kind::Exited, std::process::id(), code & 0xff, &[]);
    }
    boxscore_runtime::Own::new(|| on_exit(exited, std::ptr::null_mut()));
}

/// # Safety
///
/// `text` is null or a C string.
pub(crate) unsafe fn bytes_of<'a>(text: Text) -> &'a [u8] {
    if text.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

/// Whether this environment lacks a variable that a program needs in order to be recorded.
///
/// # Safety
///
/// `environment` is null, or a list of C strings that ends with a null.
unsafe fn is_cleared(mut environment: Texts) -> bool {
    let (mut has_library, mut has_folder) = (false, false);
    // SAFETY: the caller's promise.
    unsafe {
        while !environment.is_null() && !(*environment).is_null() {
            let entry = bytes_of(*environment);
            let library = PRELOADED_LIBRARY.as_bytes();
            has_library |= entry.starts_with(b"LD_PRELOAD=")
                && entry.windows(library.len()).any(|part| part == library);
            has_folder |= entry.starts_with(PRELOADED_VARIABLE.as_bytes());
            environment = environment.add(1);
        }
    }
    !(has_library && has_folder)
}

/// Logs that this process is about to `exec`, and calls `run` to do so. `run` returns only if the
/// `exec` has failed, and then the failure is logged too.
///
/// # Safety
///
/// `path` and `environment` are as `execve` takes them.
unsafe fn exec(path: Text, environment: Texts, run: impl FnOnce() -> Option<c_int>) -> c_int {
    let id = std::process::id();
    // SAFETY: the caller's promise.
    let (is_cleared, path) = unsafe { (is_cleared(environment), bytes_of(path)) };
    report(Kind::Execs, id, is_cleared.into(), path);
    let failure = run().unwrap_or(-1);
    report(Kind::Stayed, id, 0, &[]);
    failure
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execve(path: Text, arguments: Texts, environment: Texts) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        let run = || Some(real::execve()?(path, arguments, environment));
        exec(path, environment, run)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvpe(name: Text, arguments: Texts, environment: Texts) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        let run = || Some(real::execvpe()?(name, arguments, environment));
        exec(name, environment, run)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fexecve(file: c_int, arguments: Texts, environment: Texts) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        let run = || Some(real::fexecve()?(file, arguments, environment));
        exec(std::ptr::null(), environment, run)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execv(path: Text, arguments: Texts) -> c_int {
    // SAFETY: the C library's own `execv` makes the same call.
    unsafe { execve(path, arguments, environ) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvp(name: Text, arguments: Texts) -> c_int {
    // SAFETY: the C library's own `execvp` makes the same call.
    unsafe { execvpe(name, arguments, environ) }
}

macro_rules! spawners {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            child: *mut u32,
            path: Text,
            actions: Pointer,
            attributes: Pointer,
            arguments: Texts,
            environment: Texts,
        ) -> c_int {
            const ENOSYS: c_int = 38;

            let Some(next) = real::$name() else {
                return ENOSYS;
            };
            let mut unwanted = 0;
            let child = if child.is_null() { &raw mut unwanted } else { child };
            // SAFETY: the caller's arguments. On success, `child` has been written.
            unsafe {
                let error = next(child, path, actions, attributes, arguments, environment);
                if error == 0 {
                    report(Kind::Spawned, *child, is_cleared(environment).into(), bytes_of(path));
                }
                error
            }
        }
    )*};
}

spawners!(posix_spawn, posix_spawnp);

/// Reports a shell that will not be recorded, because the environment lacks boxscore's variables.
/// `system` and `popen` start it inside the C library, where this library cannot see it start.
fn before_shell() {
    // SAFETY: the C library is about to read the same list.
    if unsafe { is_cleared(environ) } {
        report(Kind::LostShell, std::process::id(), 0, &[]);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn system(command: Text) -> c_int {
    before_shell();
    // SAFETY: the caller's argument, unchanged.
    real::system().map_or(-1, |next| unsafe { next(command) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn popen(command: Text, mode: Text) -> Pointer {
    before_shell();
    // SAFETY: the caller's arguments, unchanged.
    real::popen().map_or(std::ptr::null_mut(), |next| unsafe { next(command, mode) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wait4(
    which: c_int,
    status: *mut c_int,
    options: c_int,
    usage: Pointer,
) -> c_int {
    /// The low bits of the status of a child that has only been stopped or continued.
    const NOT_ENDED: c_int = 0x7f;

    let Some(next) = real::wait4() else { return -1 };
    let mut unwanted = 0;
    let status = if status.is_null() {
        &raw mut unwanted
    } else {
        status
    };
    // SAFETY: the caller's arguments. If the result is a child's id, `status` has been written.
    unsafe {
        let child = next(which, status, options, usage);
        if child > 0 && *status & NOT_ENDED != NOT_ENDED {
            report(Kind::Reaped, child as u32, *status, &[]);
        }
        child
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wait3(status: *mut c_int, options: c_int, usage: Pointer) -> c_int {
    // SAFETY: the C library's own `wait3` makes the same call.
    unsafe { wait4(-1, status, options, usage) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn waitpid(which: c_int, status: *mut c_int, options: c_int) -> c_int {
    // SAFETY: the C library's own `waitpid` makes the same call.
    unsafe { wait4(which, status, options, std::ptr::null_mut()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wait(status: *mut c_int) -> c_int {
    // SAFETY: the C library's own `wait` makes the same call.
    unsafe { waitpid(-1, status, 0) }
}

/// The first fields of a `siginfo_t`, as `waitid` fills them in for a child process.
#[repr(C)]
struct Child {
    signal: c_int,
    error: c_int,
    code: c_int,
    padding: c_int,
    id: u32,
    user: u32,
    status: c_int,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn waitid(kind: c_int, which: u32, found: *mut Child, options: c_int) -> c_int {
    const WNOWAIT: c_int = 0x0100_0000;
    const CLD_EXITED: c_int = 1;
    const CLD_KILLED: c_int = 2;
    const CLD_DUMPED: c_int = 3;

    let Some(next) = real::waitid() else {
        return -1;
    };
    // SAFETY: the caller's arguments, unchanged.
    let result = unsafe { next(kind, which, found, options) };
    if result != 0 || options & WNOWAIT != 0 {
        return result;
    }
    // SAFETY: `found` is null, or `waitid` has just written it.
    if let Some(child) = unsafe { found.as_ref() } {
        match child.code {
            CLD_EXITED => report(Kind::Reaped, child.id, child.status << 8, &[]),
            CLD_KILLED | CLD_DUMPED => report(Kind::Reaped, child.id, child.status, &[]),
            _ => {}
        }
    }
    result
}

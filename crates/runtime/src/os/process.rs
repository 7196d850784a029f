//! Forking, and the end of the process.

use std::process::ExitStatus;

/// Whether `BOXSCORE_PORTABLE=1` is set, which turns off features that only some platforms have.
#[cfg(any(glibc, sees_waits))]
pub(crate) fn is_portable() -> bool {
    use std::sync::atomic::AtomicU8;
    use std::sync::atomic::Ordering::Relaxed;

    // Not a `OnceLock`, which a fork could leave locked.
    const UNREAD: u8 = 2;
    static ANSWER: AtomicU8 = AtomicU8::new(UNREAD);

    if ANSWER.load(Relaxed) == UNREAD {
        let is_on = std::env::var_os("BOXSCORE_PORTABLE").is_some_and(|value| value == "1");
        ANSWER.store(is_on.into(), Relaxed);
    }
    ANSWER.load(Relaxed) == 1
}

/// Registers functions to run before every `fork`, and after it in the parent and in the child.
#[cfg(unix)]
pub(crate) fn at_fork(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) {
    unsafe extern "C" {
        safe fn pthread_atfork(
            before: extern "C" fn(),
            in_parent: extern "C" fn(),
            in_child: extern "C" fn(),
        ) -> i32;
    }
    pthread_atfork(before, in_parent, in_child);
}

#[cfg(not(unix))]
pub(crate) fn at_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

/// Registers `callback` to run when `main` returns or `exit` is called.
pub fn at_exit(callback: extern "C" fn()) {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> i32;
    }
    atexit(callback);
}

/// Kills a process at once. A negative `target` names a process group.
#[cfg(unix)]
pub fn kill(target: i64) {
    const SIGKILL: i32 = 9;
    unsafe extern "C" {
        safe fn kill(target: i32, signal: i32) -> i32;
    }
    kill(target as i32, SIGKILL);
}

/// Kills a process at once, and the processes that it started.
#[cfg(not(unix))]
pub fn kill(target: i64) {
    let words = ["/F", "/T", "/PID", &target.to_string()];
    _ = std::process::Command::new("taskkill").args(words).output();
}

/// Asks the system to kill this process when its parent ends. Without glibc this does nothing.
pub fn end_with_parent() {
    #[cfg(glibc)]
    {
        const PR_SET_PDEATHSIG: i32 = 1;
        const SIGKILL: u64 = 9;
        unsafe extern "C" {
            fn prctl(option: i32, ...) -> i32;
        }
        // SAFETY: this option takes one number.
        unsafe { prctl(PR_SET_PDEATHSIG, SIGKILL) };
    }
}

/// Runs `work` in a forked copy of this process, and waits for the copy to end. Nothing that `work`
/// changes in memory is seen in this process, and the copy exits without running any destructor.
///
/// If `work` did not return, the error says how the copy ended. The result is `None`, and `work` is
/// not run, if this process has other threads, since they would be missing from the copy. The same
/// holds if the threads cannot be counted, if `BOXSCORE_PORTABLE=1` is set, or if `fork` fails.
#[cfg(glibc)]
pub fn run_in_copy(work: impl FnOnce()) -> Option<Result<(), ExitStatus>> {
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::ExitStatusExt;
    use std::panic::{AssertUnwindSafe, catch_unwind};

    unsafe extern "C" {
        fn fork() -> i32;
        safe fn waitpid(process: i32, status: &mut i32, options: i32) -> i32;
        safe fn _exit(code: i32) -> !;
    }

    /// The copy's exit code once `work` has returned. It is not 0, since `work` may call `exit(0)`.
    const RETURNED: i32 = 117;

    // Otherwise both processes would write what is buffered.
    _ = std::io::stdout().flush();
    // This folder's link count is 2 plus the number of threads, so 3 means a single thread.
    let links = std::fs::metadata("/proc/self/task").ok()?.nlink();
    if links != 3 || is_portable() {
        return None;
    }
    // SAFETY: with no other thread, no lock is held that the copy could need.
    let child = unsafe { fork() };
    if child == 0 {
        end_with_parent();
        let has_panicked = catch_unwind(AssertUnwindSafe(work)).is_err();
        _ = std::io::stdout().flush();
        _exit(if has_panicked { 101 } else { RETURNED });
    }
    if child < 0 {
        return None;
    }
    let mut status = 0;
    let is_interrupted =
        || std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted;
    while waitpid(child, &mut status, 0) < 0 && is_interrupted() {}
    let status = ExitStatus::from_raw(status);
    let has_returned = status.code() == Some(RETURNED);
    Some(has_returned.then_some(()).ok_or(status))
}

/// Returns `None`, since this platform cannot copy a process.
#[cfg(not(glibc))]
pub fn run_in_copy(_: impl FnOnce()) -> Option<Result<(), ExitStatus>> {
    None
}

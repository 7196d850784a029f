//! The system calls behind a snapshot. None takes a lock or allocates, so all are safe in a signal
//! handler, and in a copy of a process whose other threads may have held any lock.

use std::ffi::{CStr, c_char, c_int, c_long};
use std::sync::OnceLock;

const IS_ARM: bool = cfg!(target_arch = "aarch64");
const SYS_CLONE: c_long = if IS_ARM { 220 } else { 56 };
const SYS_TGKILL: c_long = if IS_ARM { 131 } else { 234 };
const SYS_CLOSE_RANGE: c_long = 436;

const SIGINT: c_int = 2;
const SIGTERM: c_int = 15;
const SIGCHLD: c_long = 17;

type SignalSet = [u64; 16];

#[derive(Default)]
#[repr(C)]
struct SignalAction {
    handler: usize,
    mask: SignalSet,
    flags: c_int,
    restorer: usize,
}

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn access(path: *const c_char, mode: c_int) -> c_int;
    fn read(file: c_int, bytes: *mut u8, length: usize) -> isize;
    fn write(file: c_int, bytes: *const u8, length: usize) -> isize;
    fn close(file: c_int) -> c_int;
    safe fn waitpid(process: c_int, status: &mut c_int, options: c_int) -> c_int;
    fn sigaction(
        signal: c_int,
        new: Option<&SignalAction>,
        old: Option<&mut SignalAction>,
    ) -> c_int;
    safe fn sigprocmask(how: c_int, new: &SignalSet, old: Option<&mut SignalSet>) -> c_int;
    safe fn raise(signal: c_int) -> c_int;
    safe fn _exit(code: c_int) -> !;
}

/// Runs `work` in a copy of this process. Returns the copy's process id, or 0 if the system
/// refuses to make one.
///
/// The program cannot notice the copy: no fork handler runs, no `SIGCHLD` is sent, and `wait` does
/// not see it. The copy shares the program's table of file descriptors, so it does not hold open a
/// file that the program closes.
pub(super) fn freeze(work: impl FnOnce()) -> c_int {
    const CLONE_FILES: c_long = 0x400;
    const SET_MASK: c_int = 2;

    // The copy must never run one of the program's handlers, and must outlast Ctrl-C.
    let mut mask = SignalSet::default();
    sigprocmask(SET_MASK, &[u64::MAX; 16], Some(&mut mask));
    // SAFETY: with no new stack, the call is a fork. The copy runs only `work`.
    let clone =
        |flags: c_long| unsafe { syscall(SYS_CLONE, flags, 0_usize, 0_usize, 0_usize, 0_usize) };
    let mut copy = clone(CLONE_FILES);
    if copy < 0 {
        // Fall back to a plain fork, which is all that qemu allows.
        copy = clone(SIGCHLD);
        if copy == 0 {
            // SAFETY: the copy uses none of the program's files.
            unsafe { syscall(SYS_CLOSE_RANGE, 0_usize, u32::MAX as usize, 0_usize) };
        }
    }
    if copy == 0 {
        work();
        _exit(0);
    }
    sigprocmask(SET_MASK, &mask, None);
    copy.max(0) as c_int
}

/// Waits for a killed copy of the process (see `freeze`), so that it does not stay a zombie.
pub(super) fn reap(copy: c_int) {
    const OF_ANY_KIND: c_int = 0x4000_0000;

    if copy > 0 {
        waitpid(copy, &mut 0, OF_ANY_KIND);
    }
}

pub(super) fn is_thread_alive(thread: c_int) -> bool {
    let process = c_long::from(std::process::id());
    // SAFETY: signal 0 is never delivered.
    unsafe { syscall(SYS_TGKILL, process, c_long::from(thread), 0_usize) == 0 }
}

/// Installs signal handlers that call `callback` before Ctrl-C or `SIGTERM` kills the program. If
/// the program handles or ignores one of those signals, that signal is left alone.
pub(super) fn before_fatal_signals(callback: extern "C" fn()) {
    static CALLBACK: OnceLock<extern "C" fn()> = OnceLock::new();

    fn handler_of(signal: c_int) -> usize {
        let mut action = SignalAction::default();
        // SAFETY: this only reads the action.
        unsafe { sigaction(signal, None, Some(&mut action)) };
        action.handler
    }
    extern "C" fn handle(signal: c_int) {
        // The program may since have installed its own handler, which chains to this one. The
        // program is then handling the signal, so this handler must not kill the process.
        if handler_of(signal) != (handle as *const ()).addr() {
            return;
        }
        if let Some(callback) = CALLBACK.get() {
            callback();
        }
        // SAFETY: this restores the default action.
        unsafe { sigaction(signal, Some(&SignalAction::default()), None) };
        raise(signal);
    }

    _ = CALLBACK.set(callback);
    let action = SignalAction {
        handler: (handle as *const ()).addr(),
        ..SignalAction::default()
    };
    for signal in [SIGINT, SIGTERM] {
        if handler_of(signal) == 0 {
            // SAFETY: the handler makes only calls that are safe in a signal handler.
            unsafe { sigaction(signal, Some(&action), None) };
        }
    }
}

pub(super) fn exists(path: &CStr) -> bool {
    // SAFETY: the path is a C string.
    unsafe { access(path.as_ptr(), 0) == 0 }
}

/// Stands in for std's `File`, which allocates to open a long path. If the file could not be
/// opened, every read and write of it fails.
pub(super) struct File(c_int);

impl File {
    const CLOSE_ON_EXEC: c_int = 0o2_000_000;

    pub(super) fn open(path: &CStr) -> File {
        // SAFETY: the path is a C string.
        File(unsafe { open(path.as_ptr(), File::CLOSE_ON_EXEC) })
    }

    /// Opens a file for writing from its start.
    pub(super) fn create(path: &CStr) -> File {
        File::for_writing(path, 0)
    }

    /// Opens a file for writing, and discards its content.
    pub(super) fn emptied(path: &CStr) -> File {
        const TRUNCATE: c_int = 0o1000;

        File::for_writing(path, TRUNCATE)
    }

    /// Opens a file for writing at its end.
    pub(super) fn append(path: &CStr) -> File {
        const APPEND: c_int = 0o2000;

        File::for_writing(path, APPEND)
    }

    /// Opens a file with these extra flags. If the file is new, only this user can read it.
    fn for_writing(path: &CStr, flags: c_int) -> File {
        const WRITE_AND_CREATE: c_int = 0o101;

        let flags = flags | WRITE_AND_CREATE | File::CLOSE_ON_EXEC;
        // SAFETY: the path is a C string.
        File(unsafe { open(path.as_ptr(), flags, 0o600) })
    }

    pub(super) fn read<'a>(&self, buffer: &'a mut [u8]) -> &'a [u8] {
        // SAFETY: the buffer has that length.
        let length = unsafe { read(self.0, buffer.as_mut_ptr(), buffer.len()) };
        &buffer[..length.max(0) as usize]
    }

    /// Writes `length` bytes of this process's memory, from `address`, to the file. It stops at the
    /// first byte that cannot be read or written, and returns the number of bytes written.
    pub(super) fn write_memory(&self, address: usize, length: usize) -> usize {
        let mut written = 0;
        while written < length {
            let start = std::ptr::with_exposed_provenance(address + written);
            // SAFETY: the system reads the memory, and reports an address that is not mapped.
            match unsafe { write(self.0, start, length - written) } {
                more @ 1.. => written += more as usize,
                _ => break,
            }
        }
        written
    }

    /// Returns whether every byte was written.
    pub(super) fn write(&self, bytes: &[u8]) -> bool {
        self.write_memory(bytes.as_ptr().expose_provenance(), bytes.len()) == bytes.len()
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own, or is not valid.
        unsafe { close(self.0) };
    }
}

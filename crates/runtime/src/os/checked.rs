//! Reads and writes this process's own memory through the system.
//!
//! A program may protect a page inside one of its blocks, and a plain access would then kill it.
//! The system answers with an error instead. What it has copied also counts as initialised, so the
//! padding in a block can be looked at without undefined behaviour.

/// Fills `buffer` from `address`. Returns false if any byte could not be read.
pub(crate) fn read(address: usize, buffer: &mut [u8]) -> bool {
    // SAFETY: the system writes only to the buffer.
    unsafe { system::read(address, buffer.as_mut_ptr(), buffer.len()) }
}

/// Returns false if any byte could not be written.
///
/// # Safety
///
/// Nothing else uses the bytes at `address`.
pub(crate) unsafe fn write(address: usize, bytes: &[u8]) -> bool {
    // SAFETY: the caller's promise.
    unsafe { system::write(address, bytes.as_ptr(), bytes.len()) }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{c_int, c_ulong};

    /// An `iovec`: an address and a length.
    type Span = [usize; 2];

    unsafe extern "C" {
        fn process_vm_readv(
            id: c_int,
            here: &Span,
            _: c_ulong,
            there: &Span,
            _: c_ulong,
            flags: c_ulong,
        ) -> isize;
        fn process_vm_writev(
            id: c_int,
            here: &Span,
            _: c_ulong,
            there: &Span,
            _: c_ulong,
            flags: c_ulong,
        ) -> isize;
    }

    pub(super) unsafe fn read(address: usize, buffer: *mut u8, length: usize) -> bool {
        let (id, here) = (
            std::process::id() as c_int,
            [buffer.expose_provenance(), length],
        );
        // SAFETY: the caller's buffer has that length.
        unsafe { process_vm_readv(id, &here, 1, &[address, length], 1, 0) == length as isize }
    }

    pub(super) unsafe fn write(address: usize, bytes: *const u8, length: usize) -> bool {
        let (id, here) = (
            std::process::id() as c_int,
            [bytes.expose_provenance(), length],
        );
        // SAFETY: as above.
        unsafe { process_vm_writev(id, &here, 1, &[address, length], 1, 0) == length as isize }
    }
}

#[cfg(target_os = "macos")]
mod system {
    unsafe extern "C" {
        safe static mach_task_self_: u32;
        fn mach_vm_read_overwrite(
            task: u32,
            from: usize,
            length: usize,
            to: usize,
            copied: &mut usize,
        ) -> i32;
    }

    pub(super) unsafe fn read(address: usize, buffer: *mut u8, length: usize) -> bool {
        // SAFETY: the caller's buffer has that length.
        unsafe { copy(address, buffer.expose_provenance(), length) }
    }

    pub(super) unsafe fn write(address: usize, bytes: *const u8, length: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { copy(bytes.expose_provenance(), address, length) }
    }

    unsafe fn copy(from: usize, to: usize, length: usize) -> bool {
        let mut copied = 0;
        // SAFETY: the caller may write there.
        let failure =
            unsafe { mach_vm_read_overwrite(mach_task_self_, from, length, to, &mut copied) };
        failure == 0 && copied == length
    }
}

#[cfg(windows)]
mod system {
    const THIS_PROCESS: isize = -1;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn ReadProcessMemory(
            process: isize,
            from: usize,
            to: usize,
            length: usize,
            copied: &mut usize,
        ) -> i32;
    }

    pub(super) unsafe fn read(address: usize, buffer: *mut u8, length: usize) -> bool {
        // SAFETY: the caller's buffer has that length.
        unsafe {
            ReadProcessMemory(
                THIS_PROCESS,
                address,
                buffer.expose_provenance(),
                length,
                &mut 0,
            ) != 0
        }
    }

    /// `WriteProcessMemory` would lift a page's protection in order to write to it.
    pub(super) unsafe fn write(address: usize, bytes: *const u8, length: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            ReadProcessMemory(
                THIS_PROCESS,
                bytes.expose_provenance(),
                address,
                length,
                &mut 0,
            ) != 0
        }
    }
}

/// Other systems give no facts about a block's content.
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod system {
    pub(super) unsafe fn read(_: usize, _: *mut u8, _: usize) -> bool {
        false
    }

    pub(super) unsafe fn write(_: usize, _: *const u8, _: usize) -> bool {
        false
    }
}

//! Reads and writes this process's own memory with system calls, which fail instead of crashing.
//!
//! A program may protect a page inside one of its heap blocks, and a plain access to that page
//! would crash the program. A system call returns an error instead. Bytes that the system has
//! copied also count as initialised, so the padding in a block can be read without undefined
//! behaviour.
//!
//! Each system has a call that reads a process's memory into a buffer. That call also checks that
//! the buffer is writable, so `write` uses the same call, with the target address as the buffer.

/// Fills `buffer` from `address`. Returns false if any byte could not be read.
pub(crate) fn read(address: usize, buffer: &mut [u8]) -> bool {
    let to = buffer.as_mut_ptr().expose_provenance();
    // SAFETY: the buffer has that length, and nothing else uses it.
    unsafe { copy(address, to, buffer.len()) }
}

/// Writes `bytes` at `address`. Returns false if any byte could not be written.
///
/// # Safety
///
/// Nothing else uses the bytes at `address`.
pub(crate) unsafe fn write(address: usize, bytes: &[u8]) -> bool {
    // SAFETY: the caller's promise.
    unsafe { copy(bytes.as_ptr().expose_provenance(), address, bytes.len()) }
}

/// Fills `buffer` from `address` in another process. Returns false if any byte could not be read.
#[cfg(glibc)]
pub(crate) fn read_in(process: u32, address: usize, buffer: &mut [u8]) -> bool {
    let to = buffer.as_mut_ptr().expose_provenance();
    // SAFETY: the buffer has that length, and nothing else uses it.
    unsafe { copy_from(process, address, to, buffer.len()) }
}

#[cfg(target_os = "linux")]
unsafe fn copy(from: usize, to: usize, length: usize) -> bool {
    // SAFETY: the caller may write at `to`.
    unsafe { copy_from(std::process::id(), from, to, length) }
}

#[cfg(target_os = "linux")]
unsafe fn copy_from(id: u32, from: usize, to: usize, length: usize) -> bool {
    /// An `iovec`: an address and a length.
    type Span = [usize; 2];

    unsafe extern "C" {
        fn process_vm_readv(id: u32, to: &Span, _: usize, from: &Span, _: usize, _: usize)
        -> isize;
    }
    // SAFETY: the caller may write at `to`. Each list has one span, and there are no flags.
    unsafe { process_vm_readv(id, &[to, length], 1, &[from, length], 1, 0) == length as isize }
}

#[cfg(target_os = "macos")]
unsafe fn copy(from: usize, to: usize, length: usize) -> bool {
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
    let mut copied = 0;
    // SAFETY: the caller may write at `to`.
    let failure = unsafe { mach_vm_read_overwrite(mach_task_self_, from, length, to, &mut copied) };
    failure == 0 && copied == length
}

/// This uses `ReadProcessMemory` for writing too, since `WriteProcessMemory` would override a
/// page's protection.
#[cfg(windows)]
unsafe fn copy(from: usize, to: usize, length: usize) -> bool {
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
    // SAFETY: the caller may write at `to`.
    unsafe { ReadProcessMemory(THIS_PROCESS, from, to, length, &mut 0) != 0 }
}

/// Always fails, since no call is known on this system that copies memory without faulting.
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
unsafe fn copy(_: usize, _: usize, _: usize) -> bool {
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use libc::{MAP_ANONYMOUS, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};

    #[test]
    fn a_protected_page_gives_an_error_and_keeps_its_content() {
        // An emulator may lack the call altogether.
        if !super::read(b"text".as_ptr().expose_provenance(), &mut [0; 4]) {
            return;
        }
        for (protection, content) in [
            (PROT_READ | PROT_WRITE, Some(*b"text")),
            (PROT_READ, Some([0; 4])),
            (PROT_NONE, None),
        ] {
            let page = crate::os::memory::map(4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            let page = page.unwrap().as_ptr().expose_provenance();
            // SAFETY: the page is new.
            let is_written = unsafe { super::write(page, b"text") };
            assert_eq!(is_written, protection & PROT_WRITE != 0);
            let mut buffer = [1; 4];
            assert_eq!(super::read(page, &mut buffer).then_some(buffer), content);
        }
    }
}

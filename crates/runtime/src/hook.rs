//! The allocator hook: everything that runs inside `alloc` and `dealloc`.

use std::alloc::{self, GlobalAlloc, Layout, System};
use std::hint::black_box;

use crate::book::Block;
use crate::counters::cold_path;
use crate::ledger::{Holder, LEDGER};
use crate::os::local::local;
use crate::own::{self, Paused};
use crate::slot::{Desk, Slot};
use crate::thread;

/// Install this allocator once in each test binary, example or program.
#[derive(Debug, Default)]
pub struct Alloc<A = System> {
    inner: A,
}

impl Alloc {
    /// Counts on top of the system allocator.
    pub const fn system() -> Self {
        Self::new(System)
    }
}

impl<A> Alloc<A> {
    /// Counts on top of another allocator, such as jemalloc or mimalloc.
    pub const fn new(inner: A) -> Self {
        Self { inner }
    }
}

// SAFETY: each method passes its arguments to the same method of `inner`, and returns that result.
// The counting around the call never unwinds. It writes to a block only to fill the uninitialised
// bytes of a sampled block, before the caller gets them.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Alloc<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the inner allocator's.
        let block = unsafe { self.inner.alloc(layout) };
        if block.is_null() {
            // SAFETY: `stay_a_call` never runs this closure.
            stay_a_call(|| unsafe { alloc::alloc(layout) });
        }
        allocated(block, layout.size(), None, true)
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the inner allocator's.
        let block = unsafe { self.inner.alloc_zeroed(layout) };
        if block.is_null() {
            // SAFETY: `stay_a_call` never runs this closure.
            stay_a_call(|| unsafe { alloc::alloc_zeroed(layout) });
        }
        allocated(block, layout.size(), None, false)
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let is_plain = own::counters().is_plain();
        if !is_plain {
            begin_move(block);
        }
        // SAFETY: the caller's contract is the inner allocator's.
        let moved = unsafe { self.inner.realloc(block, layout, size) };
        if !is_plain && moved.is_null() {
            cancel_move(block);
            // SAFETY: `stay_a_call` never runs this closure.
            stay_a_call(|| unsafe { alloc::realloc(block, layout, size) });
        }
        allocated(moved, size, Some(layout.size()), true)
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let counters = own::counters();
        if !counters.is_plain() {
            // SAFETY: `stay_a_call` never runs this closure.
            stay_a_call(|| unsafe { alloc::dealloc(block, layout) });
            // SAFETY: the caller's contract is the inner allocator's.
            return unsafe { self.dealloc_slowly(block, layout) };
        }
        counters.count_free(layout.size(), || ());
        // SAFETY: the caller's contract is the inner allocator's.
        unsafe { self.inner.dealloc(block, layout) }
    }
}

/// Keeps `__rust_alloc`, `__rust_dealloc` and the like from being inlined. Never runs
/// `call_itself`.
///
/// The optimiser can remove an unused allocation only if it sees calls to those functions. They
/// must stay calls, so that it removes the same allocations as with the default allocator.
/// `#[global_allocator]` generates the functions, so they cannot be marked `#[inline(never)]`. But
/// LLVM never inlines a recursive function, and `call_itself` makes them look recursive.
#[inline(always)]
pub fn stay_a_call<T>(call_itself: impl FnOnce() -> T) {
    cold_path();
    if black_box(false) {
        black_box(call_itself());
    }
}

impl<A: GlobalAlloc> Alloc<A> {
    /// The slow path of `dealloc`. It is a separate function so that the fast path saves no
    /// registers and ends in a tail call.
    #[cold]
    #[inline(never)]
    unsafe fn dealloc_slowly(&self, block: *mut u8, layout: Layout) {
        freed_slowly(block, layout.size());
        // SAFETY: the caller's contract is the inner allocator's.
        unsafe { self.inner.dealloc(block, layout) }
    }
}

/// Counts a new or resized block. `is_blank` says whether its new bytes may be overwritten.
#[inline(always)]
fn allocated(block: *mut u8, size: usize, old_size: Option<usize>, is_blank: bool) -> *mut u8 {
    if block.is_null() {
        return block;
    }
    let counters = own::counters();
    if !counters.is_plain() {
        return allocated_in_full(block, size, old_size, is_blank, 0);
    }
    if counters.count_alloc(size, old_size, |_| ()) {
        return report_after(block);
    }
    block
}

/// Calls `Ledger::report` for this thread. Returns `block`, so that this can be a tail call.
#[cold]
#[inline(never)]
fn report_after(block: *mut u8) -> *mut u8 {
    slow_path(|holder, _| report(holder));
    block
}

/// Counts a block, and records it in each of the thread's profiles. `call` is the id of the stack
/// that allocated it, or 0 to capture the stack now.
#[inline(always)]
pub(crate) fn allocated_in_full(
    block: *mut u8,
    size: usize,
    old_size: Option<usize>,
    is_blank: bool,
    call: u32,
) -> *mut u8 {
    match old_size {
        None => allocated_slowly::<false>(block, size, 0, is_blank, call),
        Some(old_size) => allocated_slowly::<true>(block, size, old_size, is_blank, call),
    }
}

/// `IS_RESIZE` is a constant so that new blocks get their own compiled copy of this function, which
/// needs no register for the old size.
#[cold]
#[inline(never)]
fn allocated_slowly<const IS_RESIZE: bool>(
    block: *mut u8,
    size: usize,
    old_size: usize,
    is_blank: bool,
    call: u32,
) -> *mut u8 {
    let old_size = IS_RESIZE.then_some(old_size);
    let new = Block {
        address: block.expose_provenance(),
        size,
        old_size,
        is_blank,
    };
    let must_report = at_desk(
        #[inline(always)]
        |slot, desk| {
            let call = if call == 0 { desk.capture() } else { call };
            desk.allocated(call, new, &slot.counters)
        },
    );
    match must_report {
        Some(true) => return report_after(block),
        Some(false) => {}
        None => crate::capture::note_uncounted(IS_RESIZE),
    }
    block
}

#[inline(never)]
fn freed_slowly(block: *mut u8, size: usize) {
    at_desk(|slot, desk| desk.freed(block.addr(), size, &slot.counters));
}

#[cold]
#[inline(never)]
fn begin_move(block: *mut u8) {
    at_desk(|_, desk| desk.begin_move(block.addr()));
}

#[cold]
#[inline(never)]
pub(crate) fn cancel_move(block: *mut u8) {
    at_desk(|_, desk| desk.cancel_move(block.addr()));
}

#[cold]
#[inline(never)]
fn report(holder: Holder) {
    LEDGER.lock().report(holder);
}

/// Runs `work` on the calling thread's recording state. `None` if counting is paused on the thread.
#[inline(always)]
pub(crate) fn at_desk<T>(work: impl FnOnce(&Slot, &mut Desk) -> T) -> Option<T> {
    slow_path(
        #[inline(always)]
        |holder, paused| {
            // SAFETY: the thread holds the slot. `work` never calls `Ledger::report`, which would
            // borrow the desk a second time.
            unsafe { holder.slot().desk(paused, work) }
        },
    )
}

local! {
    /// Set when the hook runs on this thread while counting is paused. `sees` uses it to test
    /// whether the hook is installed.
    static HAS_RUN: bool = false;
}

/// Runs `work` with counting paused, after bringing the thread's slot up to date. If the allocation
/// is one of boxscore's own, this does not run `work`, and returns `None`.
#[inline(always)]
fn slow_path<T>(work: impl FnOnce(Holder, &Paused) -> T) -> Option<T> {
    let abort_on_panic = AbortOnPanic;
    let result = match thread::attach() {
        Some(attached) => own::uncounted(
            #[inline(always)]
            |paused| {
                if attached.holder.slot().counters.is_stale() {
                    report(attached.holder);
                }
                Some(work(attached.holder, paused))
            },
        ),
        None => {
            HAS_RUN.set(true);
            None
        }
    };
    std::mem::forget(abort_on_panic);
    result
}

/// Aborts the process if a panic drops it, because an allocator must never unwind.
struct AbortOnPanic;

impl Drop for AbortOnPanic {
    #[cold]
    fn drop(&mut self) {
        use std::io::Write;

        own::uncounted(|_| {
            _ = std::io::stderr()
                .write_all(b"boxscore: a bug inside the allocator hook; please report it\n");
            std::process::abort()
        })
    }
}

/// Whether the allocation that `allocate` makes goes through boxscore's allocator.
pub(crate) fn sees<T>(allocate: fn() -> T) -> bool {
    own::uncounted(|_| {
        // The optimiser assumes that allocating changes no other memory, so the write and the read
        // of `HAS_RUN` are both hidden from it.
        black_box::<fn()>(|| HAS_RUN.set(false))();
        let value = black_box(black_box(allocate)());
        let has_run = black_box::<fn() -> bool>(|| HAS_RUN.get())();
        drop(value);
        has_run
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{Read, Write};
    use std::os::fd::AsRawFd;

    #[test]
    fn a_panic_inside_the_hook_aborts_with_a_message() {
        let (mut reader, mut writer) = std::os::unix::net::UnixStream::pair().unwrap();
        let mut status = 0;
        // SAFETY: the child only takes the pipe as its standard error, and then ends.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO);
                let bug = || std::panic::resume_unwind(Box::new("a planted bug"));
                _ = std::panic::catch_unwind(|| super::slow_path::<()>(|_, _| bug()));
                libc::_exit(0);
            }
            libc::waitpid(child, &mut status, 0);
        }
        writer.write_all(b".").unwrap();
        let mut message = [0; 1024];
        let length = reader.read(&mut message).unwrap();
        let message = String::from_utf8_lossy(&message[..length]);
        assert!(
            message.contains("a bug inside the allocator hook"),
            "{message}"
        );
        assert_eq!(libc::WTERMSIG(status), libc::SIGABRT);
    }
}

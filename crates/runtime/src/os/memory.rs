//! Memory for the runtime's large tables, and `madvise` hints that avoid a page fault on each page.

#[cfg(not(glibc))]
use std::alloc::{GlobalAlloc, System};
use std::alloc::{Layout, handle_alloc_error};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

/// An array that starts as zeros, and takes physical memory only for the pages that are touched.
/// With glibc it lies outside the program's heap, so that the heap's layout stays as it would be
/// without boxscore.
pub(crate) struct ZeroedWords<const N: usize>(NonNull<[AtomicU64; N]>);

impl<const N: usize> ZeroedWords<N> {
    const LAYOUT: Layout = Layout::new::<[AtomicU64; N]>();

    pub(crate) fn new() -> Self {
        #[cfg(glibc)]
        let block = {
            const READ_AND_WRITE: i32 = 0x3;
            const PRIVATE_AND_ANONYMOUS: i32 = 0x22;

            let bytes = Self::LAYOUT.size();
            map(bytes, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0)
        };
        // SAFETY: this type is never used with an `N` of 0, so the layout's size is not zero.
        #[cfg(not(glibc))]
        let block = NonNull::new(unsafe { System.alloc_zeroed(Self::LAYOUT) });
        let block = block.unwrap_or_else(|| handle_alloc_error(Self::LAYOUT));
        ZeroedWords(block.cast())
    }

    /// Asks the system to fault in all the array's pages now, as huge pages if it can.
    pub(crate) fn will_fill(&self) {
        advise(self.as_slice(), Advice::HugePages);
        advise(self.as_slice(), Advice::Populate);
    }
}

impl<const N: usize> std::ops::Deref for ZeroedWords<N> {
    type Target = [AtomicU64; N];

    #[inline(always)]
    fn deref(&self) -> &[AtomicU64; N] {
        // SAFETY: the block lasts as long as `self`, and zeros are valid numbers.
        unsafe { self.0.as_ref() }
    }
}

impl<const N: usize> Drop for ZeroedWords<N> {
    fn drop(&mut self) {
        // SAFETY: `new` made the block with this layout.
        unsafe {
            #[cfg(glibc)]
            munmap(self.0.as_ptr().cast(), Self::LAYOUT.size());
            #[cfg(not(glibc))]
            System.dealloc(self.0.as_ptr().cast(), Self::LAYOUT);
        }
    }
}

/// Asks the system to fault in all the pages of `memory` now, which costs far less than a separate
/// fault for each page.
pub(crate) fn will_fill<T>(memory: &[T]) {
    const WORTHWHILE: usize = 16 << 10;

    if size_of_val(memory) >= WORTHWHILE {
        advise(memory, Advice::Populate);
    }
}

/// Makes `length` copies of `value`. Their pages are faulted in together, not one at a time.
pub(crate) fn filled<T: Clone>(value: T, length: usize) -> Box<[T]> {
    let mut list = Vec::with_capacity(length);
    will_fill(list.spare_capacity_mut());
    list.resize(length, value);
    list.into()
}

/// Reserves room for `more` items in a list that keeps growing. Each time the list passes a
/// multiple of about 32 KiB, the next 32 KiB of its spare capacity are faulted in together.
#[inline]
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) {
    const STRIDE: usize = 32 << 10;

    list.reserve(more);
    let stride = STRIDE / size_of::<T>();
    if list.len() / stride != (list.len() + more) / stride {
        let spare = list.spare_capacity_mut();
        will_fill(&spare[..spare.len().min(more + stride)]);
    }
}

/// With glibc, every forked child of this process will find zeros in place of `value`.
///
/// # Safety
///
/// The value has whole pages to itself, and all zeros is a valid `T`.
pub(crate) unsafe fn wipe_on_fork<T>(value: &'static T) {
    advise(value, Advice::WipeOnFork);
}

/// Linux's numbers for `madvise`.
enum Advice {
    HugePages = 14,
    WipeOnFork = 18,
    /// Kernels before 5.14 refuse this advice. A kernel whose pages are over 4 KiB usually does
    /// too, since `advise` aligns the address only to 4 KiB.
    Populate = 23,
}

#[cfg(glibc)]
fn advise<T: ?Sized>(memory: &T, advice: Advice) {
    const PAGE: usize = 4096;

    let start = std::ptr::from_ref(memory).addr();
    let page = start / PAGE * PAGE;
    let length = start + size_of_val(memory) - page;
    // SAFETY: no `Advice` changes the content of this process's memory.
    super::threads::keeping_errno(|| unsafe { madvise(page, length, advice as i32) });
}

#[cfg(not(glibc))]
fn advise<T: ?Sized>(_: &T, _: Advice) {}

/// Calls `mmap`, and lets the system choose the address. `None` if the call fails.
#[cfg(unix)]
pub(super) fn map(
    bytes: usize,
    protection: i32,
    flags: i32,
    file: i32,
    offset: isize,
) -> Option<NonNull<u8>> {
    unsafe extern "C" {
        fn mmap(at: usize, bytes: usize, _: i32, _: i32, file: i32, offset: isize) -> *mut u8;
    }
    // SAFETY: a mapping at an address of the system's choice affects no other memory.
    let start = unsafe { mmap(0, bytes, protection, flags, file, offset) };
    NonNull::new(start).filter(|start| start.addr().get() != usize::MAX)
}

#[cfg(glibc)]
unsafe extern "C" {
    fn munmap(start: *mut u8, length: usize) -> i32;
    fn madvise(start: usize, length: usize, advice: i32) -> i32;
}

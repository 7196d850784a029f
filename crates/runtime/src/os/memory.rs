//! Large blocks of zeros, of which only the parts that are touched take memory.

use std::alloc::{Layout, handle_alloc_error};
use std::ptr::NonNull;

/// # Safety
///
/// All zeros is a valid value of the type, which has a size and needs no drop.
pub(crate) unsafe trait Zeroable {}

/// A box outside the program's heap, so that the heap's layout stays as it is.
pub(crate) struct Zeroed<T: Zeroable>(NonNull<T>);

// SAFETY: it owns its value, as a `Box` does.
unsafe impl<T: Zeroable + Send> Send for Zeroed<T> {}
// SAFETY: as above.
unsafe impl<T: Zeroable + Sync> Sync for Zeroed<T> {}

impl<T: Zeroable> Zeroed<T> {
    pub(crate) fn new() -> Zeroed<T> {
        let layout = Layout::new::<T>();
        let block = NonNull::new(imp::map(layout)).unwrap_or_else(|| handle_alloc_error(layout));
        Zeroed(block.cast())
    }

    /// Has the system back all of it at once, with huge pages if it can.
    pub(crate) fn will_fill(&self) {
        let start = self.0.addr().get();
        imp::prefer_huge_pages(start, size_of::<T>());
        imp::populate(start, size_of::<T>());
    }
}

impl<T: Zeroable> std::ops::Deref for Zeroed<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the block lasts as long as `self`, and zeros are a valid `T`.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Zeroable> Drop for Zeroed<T> {
    fn drop(&mut self) {
        // SAFETY: `new` made the block with this layout.
        unsafe { imp::unmap(self.0.as_ptr().cast(), Layout::new::<T>()) }
    }
}

/// Has the system back `memory` at once, which costs far less than a fault for each page.
pub(crate) fn will_fill<T>(memory: &[T]) {
    const WORTHWHILE: usize = 16 << 10;

    if size_of_val(memory) >= WORTHWHILE {
        imp::populate(memory.as_ptr().addr(), size_of_val(memory));
    }
}

/// Has every child of this process find zeros in place of `value`.
///
/// # Safety
///
/// It fills whole pages, and all zeros is a valid `T`.
#[cfg(glibc)]
pub(crate) unsafe fn wipe_on_fork<T>(value: &'static T) {
    const MADV_WIPEONFORK: i32 = 18;

    // SAFETY: the caller's promise.
    unsafe {
        imp::madvise(
            std::ptr::from_ref(value).addr(),
            size_of::<T>(),
            MADV_WIPEONFORK,
        )
    };
}

/// As `vec![value; length]`.
pub(crate) fn filled<T: Clone>(value: T, length: usize) -> Box<[T]> {
    let mut list = Vec::with_capacity(length);
    will_fill(list.spare_capacity_mut());
    list.resize(length, value);
    list.into()
}

/// As `Vec::reserve`, for a list that goes on growing.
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

#[cfg(unix)]
unsafe extern "C" {
    pub(super) fn mmap(
        at: *mut std::ffi::c_void,
        length: usize,
        protection: i32,
        flags: i32,
        file: i32,
        offset: isize,
    ) -> *mut std::ffi::c_void;
}

#[cfg(glibc)]
mod imp {
    use std::alloc::Layout;
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    use super::mmap;

    const READ_AND_WRITE: c_int = 0x3;
    const PRIVATE_AND_ANONYMOUS: c_int = 0x22;

    unsafe extern "C" {
        fn munmap(start: *mut c_void, length: usize) -> c_int;
        pub(super) fn madvise(start: usize, length: usize, advice: c_int) -> c_int;
    }

    pub(super) fn prefer_huge_pages(start: usize, length: usize) {
        const MADV_HUGEPAGE: c_int = 14;

        // SAFETY: this advice changes the contents of no memory.
        crate::os::threads::keeping_errno(|| unsafe { madvise(start, length, MADV_HUGEPAGE) });
    }

    pub(super) fn populate(start: usize, length: usize) {
        /// Kernels before 5.14 refuse it, and so do those with larger pages than this.
        const MADV_POPULATE_WRITE: c_int = 23;
        const PAGE: usize = 4096;

        let page = start / PAGE * PAGE;
        // SAFETY: this advice changes the contents of no memory.
        crate::os::threads::keeping_errno(|| unsafe {
            madvise(page, start + length - page, MADV_POPULATE_WRITE)
        });
    }

    pub(super) fn map(layout: Layout) -> *mut u8 {
        // SAFETY: a new anonymous mapping affects no other memory.
        let block = unsafe {
            mmap(
                null_mut(),
                layout.size(),
                READ_AND_WRITE,
                PRIVATE_AND_ANONYMOUS,
                -1,
                0,
            )
        };
        if block.addr() == usize::MAX {
            null_mut()
        } else {
            block.cast()
        }
    }

    pub(super) unsafe fn unmap(block: *mut u8, layout: Layout) {
        // SAFETY: the caller got the block from `map`, and is done with it.
        unsafe { munmap(block.cast(), layout.size()) };
    }
}

#[cfg(not(glibc))]
mod imp {
    use std::alloc::{GlobalAlloc, Layout, System};

    pub(super) fn prefer_huge_pages(_: usize, _: usize) {}

    pub(super) fn populate(_: usize, _: usize) {}

    pub(super) fn map(layout: Layout) -> *mut u8 {
        // SAFETY: a `Zeroable` type has a size.
        unsafe { System.alloc_zeroed(layout) }
    }

    pub(super) unsafe fn unmap(block: *mut u8, layout: Layout) {
        // SAFETY: the caller got the block from `map`, and is done with it.
        unsafe { System.dealloc(block, layout) }
    }
}

//! The functions that the program would have called without this library.

use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

const RTLD_NEXT: isize = -1;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const u8) -> *mut ();
}

/// Defines the module `real`, in which `real::malloc()` returns the `malloc` that this library
/// overrides, and so on. The result is `None` if there is no such function, or if it is not cached
/// yet and `dlsym` itself is the caller. The macro also defines `look_all_up`, which caches every
/// function and must run before `main`.
macro_rules! next {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        mod real {
            use std::sync::atomic::AtomicPtr;

            use super::*;
            $(
                #[inline(always)]
                pub(super) fn $name()
                -> Option<unsafe extern "C" fn($($argument),*) $(-> $result)?> {
                    static FOUND: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());
                    // SAFETY: the name ends with a zero, and the signatures are those of the C
                    // library's headers.
                    unsafe { $crate::next::find(&FOUND, concat!(stringify!($name), "\0")) }
                }
            )*
        }

        pub(crate) fn look_all_up() {
            $(real::$name();)*
        }
    };
}
pub(crate) use next;

/// The function called `name`, whose address is cached in `found`. `None` if there is no such
/// function, or if it is not cached yet and a look-up is already under way.
///
/// # Safety
///
/// `name` ends with a zero, and `F` is the function's type.
#[inline(always)]
pub(crate) unsafe fn find<F>(found: &AtomicPtr<()>, name: &str) -> Option<F> {
    let mut address = found.load(Relaxed);
    if address.is_null() {
        address = look_up(name.as_ptr(), found);
    }
    // SAFETY: the caller's promise.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

/// Looks `name` up with `dlsym` and caches it in `found`, unless this call comes from within
/// `dlsym`. `IS_BUSY` need not be a thread-local, since all functions are looked up before the
/// program can have a second thread.
#[cold]
fn look_up(name: *const u8, found: &AtomicPtr<()>) -> *mut () {
    static IS_BUSY: AtomicBool = AtomicBool::new(false);

    if !IS_BUSY.swap(true, Relaxed) {
        // SAFETY: the name is a C string.
        found.store(unsafe { dlsym(RTLD_NEXT, name) }, Relaxed);
        IS_BUSY.store(false, Relaxed);
    }
    found.load(Relaxed)
}

const SPARE_BYTES: usize = 4096;

/// A zeroed buffer that serves the allocations which `dlsym` makes before the real `malloc` has
/// been found. Its blocks are never freed or reused.
#[repr(align(16))]
pub(crate) struct Spare(UnsafeCell<[u8; SPARE_BYTES]>, AtomicUsize);

// SAFETY: each part of the buffer is handed out only once.
unsafe impl Sync for Spare {}

pub(crate) static SPARE: Spare = Spare(UnsafeCell::new([0; SPARE_BYTES]), AtomicUsize::new(0));

impl Spare {
    pub(crate) fn take(&self, size: usize) -> *mut u8 {
        let size = size.clamp(1, SPARE_BYTES + 1).next_multiple_of(16);
        let start = self.1.fetch_add(size, Relaxed);
        if start + size > SPARE_BYTES {
            ptr::null_mut()
        } else {
            self.0.get().cast::<u8>().wrapping_add(start)
        }
    }

    /// The number of bytes from `block` to the end of this buffer. `None` if `block` is not in the
    /// buffer.
    #[inline(always)]
    pub(crate) fn room_after(&self, block: *mut u8) -> Option<usize> {
        let offset = block.addr().wrapping_sub(self.0.get().addr());
        (offset < SPARE_BYTES).then(|| SPARE_BYTES - offset)
    }
}

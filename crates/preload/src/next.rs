//! The functions that the program would have called without this library.

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// Declares a static for each function, and `look_all_up`, which must run before `main`.
macro_rules! next {
    ($($name:ident: $symbol:literal, fn($($argument:ty),*) $(-> $result:ty)?;)*) => {
        $(
            static $name: $crate::next::Next<unsafe extern "C" fn($($argument),*) $(-> $result)?> =
                // SAFETY: the signatures are those of the library's headers.
                unsafe { $crate::next::Next::named($symbol) };
        )*

        pub(crate) fn look_all_up() {
            $($name.get();)*
        }
    };
}
pub(crate) use next;

/// One such function, of type `F`.
pub(crate) struct Next<F> {
    name: &'static CStr,
    found: AtomicPtr<c_void>,
    signature: std::marker::PhantomData<F>,
}

impl<F: Copy> Next<F> {
    /// # Safety
    ///
    /// `F` is the type of the function with this name.
    pub(crate) const unsafe fn named(name: &'static CStr) -> Next<F> {
        Next {
            name,
            found: AtomicPtr::new(ptr::null_mut()),
            signature: std::marker::PhantomData,
        }
    }

    /// `None` only while a lookup is under way, since `dlsym` may allocate.
    #[inline(always)]
    pub(crate) fn get(&self) -> Option<F> {
        let mut found = self.found.load(Relaxed);
        if found.is_null() {
            found = self.look_up();
        }
        // SAFETY: the promise made to `named`.
        (!found.is_null()).then(|| unsafe { std::mem::transmute_copy(&found) })
    }

    /// All are looked up before the program can have a second thread.
    #[cold]
    fn look_up(&self) -> *mut c_void {
        static IS_BUSY: AtomicBool = AtomicBool::new(false);

        if !IS_BUSY.swap(true, Relaxed) {
            // SAFETY: the name is a C string.
            self.found
                .store(unsafe { dlsym(RTLD_NEXT, self.name.as_ptr()) }, Relaxed);
            IS_BUSY.store(false, Relaxed);
        }
        self.found.load(Relaxed)
    }
}

const SPARE_BYTES: usize = 4096;

/// Zeroed memory for what `dlsym` allocates before `malloc` is known. It is never reused.
#[repr(align(16))]
pub(crate) struct Spare(UnsafeCell<[u8; SPARE_BYTES]>, AtomicUsize);

// SAFETY: each part of it is handed out once.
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

    /// If `block` is from here, the bytes from it to the end.
    #[inline(always)]
    pub(crate) fn room_after(&self, block: *mut u8) -> Option<usize> {
        let offset = block.addr().wrapping_sub(self.0.get().addr());
        (offset < SPARE_BYTES).then(|| SPARE_BYTES - offset)
    }
}

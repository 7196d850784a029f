//! Finds the system's own version of a function that the runtime defines.

use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const RTLD_NEXT: isize = -1;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> usize;
}

pub(crate) struct Next(&'static CStr, AtomicUsize);

impl Next {
    pub(crate) const fn new(name: &'static CStr) -> Next {
        Next(name, AtomicUsize::new(0))
    }

    /// # Safety
    ///
    /// The system has the function, and `F` is its type.
    pub(crate) unsafe fn get<F: Copy>(&self) -> F {
        // SAFETY: the caller's promise.
        unsafe {
            if self.1.load(Relaxed) == 0 {
                self.1.store(dlsym(RTLD_NEXT, self.0.as_ptr()), Relaxed);
            }
            std::mem::transmute_copy(&self.1.load(Relaxed))
        }
    }
}

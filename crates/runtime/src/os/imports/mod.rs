//! Redirects the calls that this binary makes to functions of the system.
//!
//! It rewrites the binary's own table of imports. Defining a symbol such as
//! `pthread_create` would clash with another copy of boxscore, break a static
//! binary, and be passed over in a library that is opened later.

#[cfg(glibc)]
mod elf;
#[cfg(windows)]
mod pe;

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

#[cfg(glibc)]
pub(crate) use elf::redirect;
#[cfg(windows)]
pub(crate) use pe::redirect;

/// A function that may be redirected.
pub(crate) struct Import {
    name: &'static CStr,
    original: AtomicPtr<c_void>,
}

impl Import {
    pub(crate) const fn new(name: &'static CStr) -> Import {
        Import {
            name,
            original: AtomicPtr::new(ptr::null_mut()),
        }
    }

    #[cfg(redirects)]
    pub(crate) fn is_redirected(&self) -> bool {
        !self.original.load(Acquire).is_null()
    }

    /// The function that was redirected.
    ///
    /// # Safety
    ///
    /// It has been redirected, and `F` is its type.
    #[inline]
    pub(crate) unsafe fn original<F: Copy>(&self) -> F {
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&self.original.load(Acquire)) }
    }
}

//! Redirects this binary's calls of a system function to a stand-in: a wrapper that then calls the
//! real function.
//!
//! With glibc and on Windows, this rewrites the binary's own table of imports. The alternative is
//! to define a symbol such as `pthread_create`. On those systems that would clash with another copy
//! of boxscore, break a static binary, and have no effect in a library that is opened later. On
//! macOS the stand-in simply has the function's name, since a binary's own definitions apply only
//! to that binary's calls.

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

/// A system function whose calls are sent to a stand-in: a wrapper in this crate.
pub(crate) struct Import {
    name: &'static CStr,
    /// The system's own function, or null until that is known.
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

    /// The system's own function.
    ///
    /// # Safety
    ///
    /// The caller is this import's stand-in, and `F` is the function's type.
    #[inline]
    pub(crate) unsafe fn original<F: Copy>(&self) -> F {
        #[cfg(target_os = "macos")]
        if self.original.load(Acquire).is_null() {
            let found = self.look_up();
            self.original
                .store(found, std::sync::atomic::Ordering::Release);
        }
        // SAFETY: the caller's promise. A stand-in is not called before its import is redirected.
        unsafe { std::mem::transmute_copy(&self.original.load(Acquire)) }
    }

    /// Asks the loader for the next definition of the function after this binary's.
    #[cfg(unix)]
    fn look_up(&self) -> *mut c_void {
        const RTLD_NEXT: isize = -1;

        unsafe extern "C" {
            fn dlsym(handle: isize, name: *const std::ffi::c_char) -> *mut c_void;
        }
        // SAFETY: the name is a C string.
        unsafe { dlsym(RTLD_NEXT, self.name.as_ptr()) }
    }
}

/// Defines an [`Import`] and its stand-in (a wrapper function) for each entry. It also defines the
/// function `redirections`, which returns those pairs for `redirect`. In a stand-in's body,
/// `pass_on()` calls the system's function with the same arguments.
#[cfg(not(target_os = "macos"))]
macro_rules! stand_ins {
    ($(
        $import:ident = $symbol:literal:
        fn $name:ident($($argument:ident: $kind:ty),*) -> $result:ty, |$pass_on:ident| $body:block
    )*) => {
        $(
            static $import: $crate::os::imports::Import = $crate::os::imports::Import::new($symbol);

            unsafe extern "system-unwind" fn $name($($argument: $kind),*) -> $result {
                type Original = unsafe extern "system-unwind" fn($($kind),*) -> $result;
                // SAFETY: the caller's arguments, unchanged.
                let $pass_on = || unsafe { $import.original::<Original>()($($argument),*) };
                $body
            }
        )*

        pub(crate) fn redirections() -> Vec<(&'static $crate::os::imports::Import, *const ())> {
            vec![$((&$import, $name as *const ())),*]
        }
    };
}
#[cfg(not(target_os = "macos"))]
pub(crate) use stand_ins;

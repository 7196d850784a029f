//! Thread-locals that never allocate, and stay usable while a thread is ending.

/// Declares a thread-local that never allocates. Its type must be `Copy`, and fit in a pointer.
#[cfg(not(all(windows, target_env = "gnu")))]
macro_rules! local {
    ($(#[$about:meta])* static $name:ident: $kind:ty = $first:expr;) => {
        thread_local! {
            $(#[$about])*
            static $name: std::cell::Cell<$kind> = const { std::cell::Cell::new($first) };
        }
    };
}

/// With MinGW, std keeps each thread-local on the heap and destroys it as the thread ends. So this
/// version of the macro stores the value in a Windows TLS slot instead.
#[cfg(all(windows, target_env = "gnu"))]
macro_rules! local {
    ($(#[$about:meta])* static $name:ident: $kind:ty = $first:expr;) => {
        $(#[$about])*
        static $name: $crate::os::local::Local<$kind> = $crate::os::local::Local::new(|| $first);
    };
}

pub(crate) use local;
#[cfg(all(windows, target_env = "gnu"))]
pub(crate) use mingw::Local;

#[cfg(all(windows, target_env = "gnu"))]
mod mingw {
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::{AcqRel, Acquire};

    const NO_KEY: u32 = u32::MAX;

    unsafe extern "system" {
        safe fn TlsAlloc() -> u32;
        safe fn TlsFree(key: u32) -> i32;
        safe fn TlsGetValue(key: u32) -> usize;
        safe fn TlsSetValue(key: u32, value: usize) -> i32;
    }

    /// A thread-local that is stored in a Windows TLS slot. A slot starts as 0 in each thread, so
    /// it holds the value XORed with the initial value. That way, 0 stands for the initial value.
    pub(crate) struct Local<T> {
        key: AtomicU32,
        first: fn() -> T,
    }

    impl<T: Copy> Local<T> {
        pub(crate) const fn new(first: fn() -> T) -> Local<T> {
            assert!(size_of::<T>() <= size_of::<usize>());
            Local {
                key: AtomicU32::new(NO_KEY),
                first,
            }
        }

        fn key(&self) -> u32 {
            if self.key.load(Acquire) == NO_KEY {
                let key = TlsAlloc();
                let kept = self.key.compare_exchange(NO_KEY, key, AcqRel, Acquire);
                if kept.is_err() {
                    TlsFree(key);
                }
            }
            self.key.load(Acquire)
        }

        pub(crate) fn get(&self) -> T {
            let stored = crate::os::threads::keeping_errno(|| TlsGetValue(self.key()));
            let word = stored ^ as_word((self.first)());
            // SAFETY: the word starts with the bytes of a `T`.
            unsafe { std::mem::transmute_copy(&word) }
        }

        pub(crate) fn set(&self, value: T) {
            TlsSetValue(self.key(), as_word(value) ^ as_word((self.first)()));
        }

        pub(crate) fn replace(&self, value: T) -> T {
            let before = self.get();
            self.set(value);
            before
        }
    }

    fn as_word<T: Copy>(value: T) -> usize {
        let mut word = 0_usize;
        // SAFETY: `Local::new` has checked that a `T` fits in a word.
        unsafe { (&raw mut word).cast::<T>().write(value) };
        word
    }
}

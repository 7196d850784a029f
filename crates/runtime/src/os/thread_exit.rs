//! Runs a function as late as possible in a thread's life.
//!
//! `call_at_exit` returns false if the function will never run: the thread is too near its end, or
//! there is no pthread key to run it.

pub(crate) use imp::call_at_exit;

/// The destructors of pthread keys run after Rust's thread-local destructors, in up to four rounds.
/// The callback waits for the second round, so that what all ordinary destructors allocate is still
/// in the thread's measurements.
#[cfg(all(unix, not(target_vendor = "apple")))]
mod imp {
    use std::cell::Cell;
    use std::ffi::{c_int, c_uint};
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::{AcqRel, Acquire};

    const NO_KEY: c_uint = c_uint::MAX;
    const DELETED: c_uint = c_uint::MAX - 1;
    static KEY: AtomicU32 = AtomicU32::new(NO_KEY);

    thread_local!(static CALLBACK: Cell<fn()> = const { Cell::new(|| ()) });

    unsafe extern "C" {
        safe fn pthread_key_create(key: &mut c_uint, destructor: extern "C" fn(usize)) -> c_int;
        fn pthread_key_delete(key: c_uint) -> c_int;
        fn pthread_setspecific(key: c_uint, value: usize) -> c_int;
    }

    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        if KEY.load(Acquire) == NO_KEY {
            make_key();
        }
        CALLBACK.set(callback);
        arm(2)
    }

    fn make_key() {
        let mut key = 0;
        if pthread_key_create(&mut key, count_down) == 0
            && KEY.compare_exchange(NO_KEY, key, AcqRel, Acquire).is_err()
        {
            // SAFETY: another thread stored its key first, so nothing else uses this key.
            unsafe { pthread_key_delete(key) };
        }
    }

    fn arm(rounds: usize) -> bool {
        let key = KEY.load(Acquire);
        // SAFETY: the key is ours, and its value is only a number.
        key < DELETED && unsafe { pthread_setspecific(key, rounds) } == 0
    }

    extern "C" fn count_down(rounds: usize) {
        if rounds == 1 || !arm(rounds - 1) {
            CALLBACK.get()();
        }
    }

    /// Deletes the pthread key when this code is unloaded. Otherwise, after a `dlclose` of the
    /// library that holds this code, an ending thread would call the unmapped `count_down`.
    #[used]
    #[unsafe(link_section = ".fini_array")]
    static AT_UNLOAD: extern "C" fn() = delete_key;

    extern "C" fn delete_key() {
        let key = KEY.swap(DELETED, AcqRel);
        if key < DELETED {
            // SAFETY: the key is ours, and is not used again.
            unsafe { pthread_key_delete(key) };
        }
    }
}

/// The loader calls thread callbacks in the order of their sections' names. std's own callback is
/// in `.CRT$XLB`, so this one runs after std's destructors.
#[cfg(windows)]
mod imp {
    use std::ffi::c_void;

    use crate::os::local::local;

    const THREAD_DETACH: u32 = 3;

    local!(
        static CALLBACK: Option<fn()> = None;
    );

    #[used]
    #[unsafe(link_section = ".CRT$XLY")]
    static AT_EVENT: extern "system" fn(*mut c_void, u32, *mut c_void) = at_event;

    extern "system" fn at_event(_: *mut c_void, reason: u32, _: *mut c_void) {
        if let Some(callback) = CALLBACK.get().filter(|_| reason == THREAD_DETACH) {
            callback();
        }
    }

    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        // Nothing else refers to `AT_EVENT`, so the linker could otherwise drop it.
        std::hint::black_box(&AT_EVENT);
        CALLBACK.set(Some(callback));
        true
    }
}

/// Before Rust 1.93, std aborts if an allocator uses a `thread_local!` that has a destructor. So
/// the callback is registered directly with the system, which calls destructors in the reverse
/// order of their registration. The callback is registered at the thread's first allocation, so
/// std's own destructors usually run before it.
#[cfg(target_vendor = "apple")]
mod imp {
    unsafe extern "C" {
        fn _tlv_atexit(destructor: unsafe extern "C" fn(*mut ()), argument: *mut ());
    }

    unsafe extern "C" fn call(callback: *mut ()) {
        // SAFETY: `call_at_exit` has passed a function of this type.
        unsafe { std::mem::transmute::<*mut (), fn()>(callback)() }
    }

    /// Always returns true, since the system also runs a callback that an ending thread adds.
    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        // SAFETY: `call` expects its argument to be a `fn()`, and `callback` is one.
        unsafe { _tlv_atexit(call, callback as *mut ()) };
        true
    }
}

#[cfg(not(any(unix, windows)))]
mod imp {
    use std::cell::Cell;

    struct Callback(Cell<fn()>);

    impl Drop for Callback {
        fn drop(&mut self) {
            self.0.get()();
        }
    }

    thread_local!(static CALLBACK: Callback = const { Callback(Cell::new(|| ())) });

    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        CALLBACK.try_with(|held| held.0.set(callback)).is_ok()
    }
}

//! Runs a function as late as possible in a thread's life.

pub(crate) use imp::call_at_exit;

/// Key destructors run after Rust's thread-local destructors, in up to four
/// rounds. Waiting for the second keeps the allocations of all ordinary
/// destructors in the thread's measurements.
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

    /// Returns false if it is too late for that.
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
            // SAFETY: another thread's key came first, so nobody knows this one.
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

    /// A library that is closed takes `count_down` with it, so its key must go too.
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

/// The loader calls these in the order of their sections' names. std's own is in `XLB`.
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

    /// It is never too late here.
    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        // Nothing else refers to it, so a linker could drop it.
        std::hint::black_box(&AT_EVENT);
        CALLBACK.set(Some(callback));
        true
    }
}

/// Before Rust 1.93, std aborts if an allocator gives a `thread_local!` a destructor, so the system
/// is asked directly. It calls the latest first, and so std's own destructors usually run before.
#[cfg(target_vendor = "apple")]
mod imp {
    unsafe extern "C" {
        fn _tlv_atexit(destructor: unsafe extern "C" fn(*mut ()), argument: *mut ());
    }

    unsafe extern "C" fn call(callback: *mut ()) {
        // SAFETY: `call_at_exit` has passed a function of this type.
        unsafe { std::mem::transmute::<*mut (), fn()>(callback)() }
    }

    /// It is never too late here, since the system also runs what is added while a thread ends.
    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        // SAFETY: `call` takes what it is given here.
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

    /// Returns false if it is too late for that.
    pub(crate) fn call_at_exit(callback: fn()) -> bool {
        CALLBACK.try_with(|held| held.0.set(callback)).is_ok()
    }
}

//! Hands a slot back as late as possible in its thread's life.

use super::thread;

/// Arranges for `thread::release` to run. Returns false if it is too late for that.
///
/// Key destructors run after Rust's thread-local destructors, in up to four rounds. Waiting for
/// the second round keeps the allocations of all ordinary destructors in the thread's measurements.
#[cfg(wraps_threads)]
pub(super) fn release_at_thread_exit() -> bool {
    use std::ffi::{c_int, c_uint, c_void};
    use std::ptr::without_provenance;
    use std::sync::LazyLock;

    unsafe extern "C" {
        fn pthread_key_create(key: *mut c_uint, destructor: extern "C" fn(*mut c_void)) -> c_int;
        fn pthread_setspecific(key: c_uint, value: *const c_void) -> c_int;
    }

    static KEY: LazyLock<Option<c_uint>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: `key` is valid for a write.
        (unsafe { pthread_key_create(&mut key, count_down) } == 0).then_some(key)
    });

    fn arm(rounds: usize) -> bool {
        // SAFETY: the key is live, and its value is never read as a pointer.
        KEY.is_some_and(|key| unsafe { pthread_setspecific(key, without_provenance(rounds)) } == 0)
    }

    extern "C" fn count_down(rounds: *mut c_void) {
        if rounds.addr() == 1 || !arm(rounds.addr() - 1) {
            thread::release();
        }
    }

    arm(2)
}

/// Arranges for `thread::release` to run. Returns false if it is too late for that.
#[cfg(not(wraps_threads))]
pub(super) fn release_at_thread_exit() -> bool {
    struct Release;

    impl Drop for Release {
        fn drop(&mut self) {
            thread::release();
        }
    }

    thread_local!(static RELEASE: Release = const { Release });
    RELEASE.try_with(|_| ()).is_ok()
}

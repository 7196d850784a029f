//! Wraps macOS's functions for condition variables, semaphores, yields and joins, to track which
//! thread wakes which.

use super::notes::{self, Awaited, before_wait, before_waking, tell};
use crate::os::imports::Import;

/// The type used for every wrapped function, since none takes more than three word-sized arguments.
/// The first is the object that is waited for, and a result of 0 means success.
type Call = unsafe extern "C-unwind" fn(usize, usize, usize) -> isize;

/// No function of a mutex is wrapped here, so every wait is for a signal.
fn after_wait(object: usize, is_woken: bool) {
    notes::after_wait(object, Awaited::Signal, is_woken);
}

macro_rules! stand_ins {
    ($($name:ident = $symbol:literal, $before:expr, $after:expr;)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name(object: usize, b: usize, c: usize) -> isize {
                static IMPORT: Import = Import::new($symbol);
                $before(object);
                // SAFETY: the caller's arguments, unchanged.
                let result = unsafe { IMPORT.original::<Call>()(object, b, c) };
                $after(object, result as i32 == 0);
                result
            }
        )*

        /// Always returns `true`. It mentions each wrapper so that the linker keeps them all.
        pub(in crate::thread) fn are_seen() -> bool {
            !std::hint::black_box([$($name as Call),*]).is_empty()
        }
    };
}

stand_ins! {
    pthread_cond_signal = c"pthread_cond_signal", before_waking, |_, _| ();
    pthread_cond_broadcast = c"pthread_cond_broadcast", before_waking, |_, _| ();
    dispatch_semaphore_signal = c"dispatch_semaphore_signal", before_waking, |_, _| ();
    pthread_cond_wait = c"pthread_cond_wait", before_wait, after_wait;
    pthread_cond_timedwait = c"pthread_cond_timedwait", before_wait, after_wait;
    pthread_cond_timedwait_relative_np =
        c"pthread_cond_timedwait_relative_np", before_wait, after_wait;
    dispatch_semaphore_wait = c"dispatch_semaphore_wait", before_wait, after_wait;
    sched_yield = c"sched_yield", |_| tell(|doubt| doubt.has_yielded = true), |_, _| ();
    pthread_join = c"pthread_join", |_| (), |_, _| tell(|doubt| doubt.surplus_joins += 1);
}

//! Gives a thread its slot. The first thread to ask also sets the runtime up for the whole process.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::attach::{self, Attached};
use super::fork;
use crate::own;

/// The calling thread's slot, which is claimed on first use. `None` while counting is paused.
#[inline(always)]
pub(crate) fn attach() -> Option<Attached> {
    match attach::held() {
        Some(holder) => Some(Attached::for_life(holder)),
        None if own::is_paused() => None,
        None => Some(first_attach()),
    }
}

#[cold]
#[inline(never)]
fn first_attach() -> Attached {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);

    if !HAS_STARTED.swap(true, Relaxed) {
        own::uncounted(|_| {
            fork::guard();
            #[cfg(all(unix, follows_threads))]
            super::spawn::keep_stand_in();
            #[cfg(redirects)]
            redirect_imports();
        });
    }
    Attached::claim(&[])
}

#[cfg(redirects)]
fn redirect_imports() {
    let mut redirections = super::waits::redirections();
    redirections.push(super::spawn::redirection());
    // SAFETY: each replacement passes its call on to the original function, and this runs once.
    unsafe { crate::os::imports::redirect(&redirections) };
}

/// Whether boxscore can track which thread wakes which in this process.
pub(crate) fn sees_waits() -> bool {
    #[cfg(sees_waits)]
    return super::waits::are_seen() && !crate::os::process::is_portable();
    #[cfg(not(sees_waits))]
    false
}

//! What runs before `main`.

use std::hint::black_box;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr};

use boxscore_format::recording::file::LINKED_VARIABLE;
use boxscore_runtime::Own;
use boxscore_runtime::malloc::Hooks;

use crate::environment;

static WAS_CALLED: AtomicBool = AtomicBool::new(false);
static PRELOADED: AtomicPtr<Hooks> = AtomicPtr::new(null_mut());

/// Makes `start` run before `main`. On Linux, the priority `00101` in the section's name also puts
/// it before the program's own constructors.
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCT"))]
#[cfg_attr(
    all(unix, not(target_vendor = "apple")),
    unsafe(link_section = ".init_array.00101")
)]
static BEFORE_MAIN: extern "C" fn() = start;

/// Notes that an allocation has reached the recorder, for `sees_std`.
#[inline(always)]
pub(crate) fn note_call() {
    if !WAS_CALLED.load(Relaxed) {
        WAS_CALLED.store(true, Relaxed);
    }
}

/// The hooks of the preloaded library, if that is in this process.
#[inline(always)]
pub(crate) fn preloaded() -> Option<&'static Hooks> {
    // SAFETY: the pointer is null, or points to a static of a library that is never unloaded.
    unsafe { PRELOADED.load(Relaxed).as_ref() }
}

extern "C" fn start() {
    PRELOADED.store(find_preloaded(), Relaxed);
    if let Some(hooks) = preloaded() {
        return (hooks.paused)(fix_seed, null_mut());
    }
    fix_seed(null_mut());
    #[cfg(target_os = "linux")]
    Own::new(crate::coverage::start);
    let folder = Own::new(|| environment::variable(LINKED_VARIABLE).filter(|_| sees_std()));
    if let Some(folder) = folder.with(Clone::clone) {
        boxscore_runtime::program::record_into(folder.into());
    }
}

extern "C" fn fix_seed(_: *mut ()) {
    #[cfg(target_os = "linux")]
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Own::new(crate::seed::start);
}

/// Whether std's own code allocates through the recorder. It does not if another global allocator
/// is in effect, or if std is linked dynamically. A recording would then be wrong, so `start` makes
/// none.
fn sees_std() -> bool {
    black_box(&WAS_CALLED).store(false, Relaxed);
    drop(black_box(format!("{}{}", black_box(1), black_box(2))));
    black_box(&WAS_CALLED).load(Relaxed)
}

/// The hooks of the preloaded library, or null if that library is not in this process.
fn find_preloaded() -> *mut Hooks {
    #[cfg(all(target_env = "gnu", unix, not(target_feature = "crt-static")))]
    {
        unsafe extern "C" {
            fn dlsym(handle: *mut (), name: *const std::ffi::c_char) -> *mut Hooks;
            fn getenv(name: *const std::ffi::c_char) -> *const std::ffi::c_char;
        }
        // Without `LD_PRELOAD`, `dlsym` would fail and leave an error for the program's `dlerror`.
        // SAFETY: the names are C strings, and no other thread changes the environment yet.
        unsafe {
            if !getenv(c"LD_PRELOAD".as_ptr()).is_null() {
                return dlsym(null_mut(), Hooks::SYMBOL.as_ptr());
            }
        }
    }
    null_mut()
}

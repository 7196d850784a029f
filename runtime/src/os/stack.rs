//! Where the calling thread's stack lies.

use std::ffi::c_int;
use std::ops::Range;

const RLIMIT_STACK: c_int = 3;
/// Stands in for a larger limit, or for none.
const LARGEST_MAIN_STACK: usize = 1 << 32;

/// Room for a `pthread_attr_t`.
type Attributes = [usize; 8];

unsafe extern "C" {
    safe static __libc_stack_end: usize;
    safe fn getrlimit(resource: c_int, limits: &mut [usize; 2]) -> c_int;
    safe fn getpid() -> c_int;
    safe fn gettid() -> c_int;
    safe fn pthread_self() -> usize;
    fn pthread_getattr_np(thread: usize, attributes: &mut Attributes) -> c_int;
    fn pthread_attr_getstack(attributes: &Attributes, low: &mut usize, size: &mut usize) -> c_int;
    fn pthread_attr_destroy(attributes: &mut Attributes) -> c_int;
}

/// Every word from a live frame up to the range's end can be read. The range is
/// empty if the system does not say.
pub(crate) fn bounds(stack_pointer: usize) -> Range<usize> {
    // For the main thread glibc would parse `/proc/self/maps`, which is slow.
    if getpid() == gettid() {
        let main = main_stack();
        if main.contains(&stack_pointer) {
            return main;
        }
    }
    let mut attributes = Attributes::default();
    let (mut low, mut size) = (0, 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if pthread_getattr_np(pthread_self(), &mut attributes) == 0 {
            pthread_attr_getstack(&attributes, &mut low, &mut size);
            pthread_attr_destroy(&mut attributes);
        }
    }
    low..low + size
}

fn main_stack() -> Range<usize> {
    let mut limits = [0; 2];
    getrlimit(RLIMIT_STACK, &mut limits);
    __libc_stack_end.saturating_sub(limits[0].min(LARGEST_MAIN_STACK))..__libc_stack_end
}

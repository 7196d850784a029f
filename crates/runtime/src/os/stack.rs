//! Where the calling thread's stack lies.
//!
//! `bounds` gives a range of addresses, which is empty if the system does not say. Every word from
//! a live frame up to the range's end can be read.

pub(crate) use imp::bounds;

#[cfg(target_os = "linux")]
mod imp {
    use std::ffi::c_int;
    use std::ops::Range;

    const RLIMIT_STACK: c_int = 3;
    /// The main thread's stack is taken to be this large if its limit is larger, or is not set.
    const LARGEST_MAIN_STACK: usize = 1 << 32;

    /// Room for a `pthread_attr_t`.
    type Attributes = [usize; 8];

    unsafe extern "C" {
        #[cfg(glibc)]
        safe static __libc_stack_end: usize;
        safe fn getrlimit(resource: c_int, limits: &mut [usize; 2]) -> c_int;
        safe fn getpid() -> c_int;
        safe fn gettid() -> c_int;
        safe fn pthread_self() -> usize;
        fn pthread_getattr_np(thread: usize, attributes: &mut Attributes) -> c_int;
        fn pthread_attr_getstack(
            attributes: &Attributes,
            low: &mut usize,
            size: &mut usize,
        ) -> c_int;
        fn pthread_attr_destroy(attributes: &mut Attributes) -> c_int;
    }

    pub(crate) fn bounds(stack_pointer: usize) -> Range<usize> {
        if getpid() == gettid() {
            // For the main thread glibc would parse `/proc/self/maps`, which is slow.
            #[cfg(glibc)]
            let end = __libc_stack_end;
            #[cfg(not(glibc))]
            let end = ask_the_c_library().end;
            let mut limits = [0; 2];
            getrlimit(RLIMIT_STACK, &mut limits);
            let main = end.saturating_sub(limits[0].min(LARGEST_MAIN_STACK))..end;
            if main.contains(&stack_pointer) {
                return main;
            }
        }
        ask_the_c_library()
    }

    fn ask_the_c_library() -> Range<usize> {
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
}

#[cfg(windows)]
mod imp {
    pub(crate) fn bounds(_: usize) -> std::ops::Range<usize> {
        unsafe extern "system" {
            safe fn GetCurrentThreadStackLimits(low: &mut usize, high: &mut usize);
        }
        let (mut low, mut high) = (0, 0);
        GetCurrentThreadStackLimits(&mut low, &mut high);
        low..high
    }
}

#[cfg(target_os = "macos")]
mod imp {
    pub(crate) fn bounds(_: usize) -> std::ops::Range<usize> {
        unsafe extern "C" {
            safe fn pthread_self() -> usize;
            /// Gives the stack's highest address.
            fn pthread_get_stackaddr_np(thread: usize) -> usize;
            fn pthread_get_stacksize_np(thread: usize) -> usize;
        }
        // SAFETY: the thread is this one.
        unsafe {
            let high = pthread_get_stackaddr_np(pthread_self());
            high - pthread_get_stacksize_np(pthread_self())..high
        }
    }
}

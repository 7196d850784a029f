//! What the system knows about this process's threads.

use std::time::Duration;

/// The id that the operating system gives a thread.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SystemId(pub(crate) i32);

#[cfg(linux64)]
impl SystemId {
    pub(crate) fn current() -> SystemId {
        unsafe extern "C" {
            safe fn gettid() -> i32;
        }
        SystemId(gettid())
    }

    /// The processor time that the thread has used. `None` if that cannot be read, for example
    /// because the thread has ended.
    pub(crate) fn busy_time(self) -> Option<Duration> {
        unsafe extern "C" {
            safe fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
        }
        // Linux encodes the id of a thread's CPU-time clock from the thread's id in this way.
        let clock = !self.0 << 3 | 6;
        let mut time = [0; 2];
        let is_read = clock_gettime(clock, &mut time) == 0;
        is_read.then(|| Duration::new(time[0] as u64, time[1] as u32))
    }

    /// Whether the thread is waiting for something other than a processor or a disk. A thread that
    /// has ended counts as asleep. On Linux the result is never `None`, which means "unknown".
    pub(crate) fn is_asleep(self) -> Option<bool> {
        let status = std::fs::read(format!("/proc/self/task/{}/stat", self.0)).unwrap_or_default();
        // The state follows the thread's name, which is in brackets.
        let after_name = status.rsplit(|&byte| byte == b')').next()?;
        Some(!matches!(after_name, [b' ', b'R' | b'D', ..]))
    }
}

#[cfg(windows)]
impl SystemId {
    pub(crate) fn current() -> SystemId {
        unsafe extern "system" {
            safe fn GetCurrentThreadId() -> i32;
        }
        SystemId(GetCurrentThreadId())
    }

    pub(crate) fn busy_time(self) -> Option<Duration> {
        use std::os::windows::io::{AsHandle, BorrowedHandle, HandleOrNull, OwnedHandle};

        const THREAD_QUERY_LIMITED_INFORMATION: u32 = 0x800;

        unsafe extern "system" {
            safe fn OpenThread(access: u32, is_inherited: i32, id: i32) -> HandleOrNull;
            safe fn GetThreadTimes(
                thread: BorrowedHandle<'_>,
                start: &mut u64,
                end: &mut u64,
                kernel: &mut u64,
                user: &mut u64,
            ) -> i32;
        }
        let thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, self.0);
        let thread = OwnedHandle::try_from(thread).ok()?;
        let (mut kernel, mut user) = (0, 0);
        let is_read =
            GetThreadTimes(thread.as_handle(), &mut 0, &mut 0, &mut kernel, &mut user) != 0;
        is_read.then(|| Duration::from_nanos((kernel + user) * 100))
    }

    pub(crate) fn is_asleep(self) -> Option<bool> {
        None
    }
}

#[cfg(target_os = "macos")]
impl SystemId {
    pub(crate) fn current() -> SystemId {
        unsafe extern "C" {
            safe fn pthread_self() -> usize;
            fn pthread_mach_thread_np(thread: usize) -> i32;
        }
        // SAFETY: the thread is this one.
        SystemId(unsafe { pthread_mach_thread_np(pthread_self()) })
    }

    /// The thread's `thread_basic_info`, or `None` if the system does not give it.
    fn about(self) -> Option<[u32; 10]> {
        const THREAD_BASIC_INFO: u32 = 3;

        unsafe extern "C" {
            safe fn thread_info(
                thread: i32,
                kind: u32,
                info: &mut [u32; 10],
                count: &mut u32,
            ) -> i32;
        }
        let mut info = [0; 10];
        (thread_info(self.0, THREAD_BASIC_INFO, &mut info, &mut 10) == 0).then_some(info)
    }

    pub(crate) fn busy_time(self) -> Option<Duration> {
        let [user_seconds, user_micros, seconds, micros, ..] = self.about()?.map(u64::from);
        let micros = (user_seconds + seconds) * 1_000_000 + user_micros + micros;
        Some(Duration::from_micros(micros))
    }

    pub(crate) fn is_asleep(self) -> Option<bool> {
        const RUN_STATE: usize = 6;
        const TH_STATE_RUNNING: u32 = 1;

        Some(self.about()?[RUN_STATE] != TH_STATE_RUNNING)
    }
}

#[cfg(not(any(linux64, windows, target_os = "macos")))]
impl SystemId {
    pub(crate) fn current() -> SystemId {
        SystemId(0)
    }

    pub(crate) fn busy_time(self) -> Option<Duration> {
        None
    }

    pub(crate) fn is_asleep(self) -> Option<bool> {
        None
    }
}

/// A number that changes whenever the calling thread goes to sleep.
#[cfg(linux64)]
pub(crate) fn own_sleeps() -> u64 {
    const RUSAGE_THREAD: i32 = 1;
    /// The index of `ru_nvcsw` in a `rusage`, which has 18 words in glibc and 34 in musl.
    const VOLUNTARY_SWITCHES: usize = 16;

    unsafe extern "C" {
        safe fn getrusage(who: i32, usage: &mut [u64; 34]) -> i32;
    }
    let mut usage = [0; 34];
    getrusage(RUSAGE_THREAD, &mut usage);
    usage[VOLUNTARY_SWITCHES]
}

/// On this system, the number of times that a thread has slept is not known. The result changes at
/// every call, so callers assume that the thread has slept.
#[cfg(not(linux64))]
pub(crate) fn own_sleeps() -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering};

    static CALLS: AtomicU64 = AtomicU64::new(0);
    CALLS.fetch_add(1, Ordering::Relaxed)
}

/// Runs `work`, and leaves `errno` as it was.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
#[inline(always)]
pub(crate) fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__error")]
        safe fn __errno_location() -> *mut i32;
    }
    let errno = __errno_location();
    // SAFETY: `errno` points to this thread's own variable.
    let before = unsafe { errno.read() };
    let result = work();
    // SAFETY: `errno` points to this thread's own variable.
    unsafe { errno.write(before) };
    result
}

/// Runs `work`, and leaves the thread's last error as it was.
#[cfg(windows)]
#[inline(always)]
pub(crate) fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    unsafe extern "system" {
        safe fn GetLastError() -> u32;
        safe fn SetLastError(error: u32);
    }
    let before = GetLastError();
    let result = work();
    SetLastError(before);
    result
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple", windows)))]
pub(crate) fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    work()
}

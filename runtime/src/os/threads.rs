//! What the system knows about this process's threads.

use std::time::Duration;

/// The system's number for a thread, or 0 where boxscore does not ask for one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SystemId(#[cfg_attr(not(glibc), expect(dead_code))] i32);

#[cfg(glibc)]
impl SystemId {
    pub(crate) fn current() -> SystemId {
        unsafe extern "C" {
            safe fn gettid() -> i32;
        }
        SystemId(gettid())
    }

    /// The processor time that it has used.
    pub(crate) fn busy_time(self) -> Option<Duration> {
        // How the kernel numbers a thread's own clock.
        read_clock(!self.0 << 3 | 6)
    }

    /// Whether it is waiting for anything but a processor or a disk.
    pub(crate) fn is_asleep(self) -> bool {
        let status = std::fs::read(format!("/proc/self/task/{}/stat", self.0)).unwrap_or_default();
        // The state follows the thread's name, which is in brackets.
        let after_name = status
            .rsplit(|&byte| byte == b')')
            .next()
            .unwrap_or_default();
        !matches!(after_name, [b' ', b'R' | b'D', ..])
    }
}

#[cfg(not(glibc))]
impl SystemId {
    pub(crate) fn current() -> SystemId {
        SystemId(0)
    }

    pub(crate) fn busy_time(self) -> Option<Duration> {
        None
    }

    pub(crate) fn is_asleep(self) -> bool {
        true
    }
}

/// The processor time that the calling thread has used, where that can be read finely.
pub(crate) fn own_busy_time() -> Option<Duration> {
    // `CLOCK_THREAD_CPUTIME_ID`
    read_clock(if cfg!(target_os = "macos") { 16 } else { 3 })
}

#[cfg(any(linux64, target_os = "macos"))]
fn read_clock(clock: i32) -> Option<Duration> {
    unsafe extern "C" {
        safe fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
    }
    let mut time = [0; 2];
    (clock_gettime(clock, &mut time) == 0).then(|| Duration::new(time[0] as u64, time[1] as u32))
}

#[cfg(not(any(linux64, target_os = "macos")))]
fn read_clock(_: i32) -> Option<Duration> {
    None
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
    // SAFETY: it is this thread's own variable.
    let before = unsafe { errno.read() };
    let result = work();
    // SAFETY: as above.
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

//! The program and the libraries that are loaded into this process.

use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

const PT_LOAD: u32 = 1;

/// `Elf64_Phdr`
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: u64,
    address: usize,
    physical_address: u64,
    file_size: u64,
    size: usize,
    align: u64,
}

/// The loader's description of one loaded object (the program or a library): a `dl_phdr_info`.
#[repr(C)]
pub(crate) struct Loaded {
    /// What the loader added to the addresses in the file.
    pub(crate) bias: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
    /// How many objects the process has ever loaded. `unloads` is how many it has unloaded.
    loads: u64,
    unloads: u64,
}

impl Loaded {
    fn segments_where(
        &self,
        is_wanted: impl Fn(&&Segment) -> bool,
    ) -> impl Iterator<Item = Range<usize>> {
        // SAFETY: the loader made this description, which lasts as long as `self`.
        let all = unsafe { std::slice::from_raw_parts(self.segments, self.segment_count.into()) };
        all.iter().filter(is_wanted).map(|segment| {
            let start = self.bias.wrapping_add(segment.address);
            start..start + segment.size
        })
    }

    /// Where the object's segments of one kind lie in memory.
    pub(super) fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments_where(move |segment| segment.kind == kind)
    }

    #[cfg(glibc)]
    pub(crate) fn writable_segments(&self) -> impl Iterator<Item = Range<usize>> {
        const WRITABLE: u32 = 2;

        self.segments_where(|segment| segment.kind == PT_LOAD && segment.flags & WRITABLE != 0)
    }

    /// The addresses from the object's first byte in memory to its last.
    pub(crate) fn span(&self) -> Range<usize> {
        let start = self.segments(PT_LOAD).map(|segment| segment.start).min();
        let end = self.segments(PT_LOAD).map(|segment| segment.end).max();
        start.unwrap_or(0)..end.unwrap_or(0)
    }

    /// The object's file. The path is empty for the program itself.
    pub(crate) fn path(&self) -> &std::path::Path {
        use std::os::unix::ffi::OsStrExt;

        // SAFETY: the loader gives a C string, which lasts as long as `self`.
        let name = unsafe { std::ffi::CStr::from_ptr(self.name) };
        std::ffi::OsStr::from_bytes(name.to_bytes()).as_ref()
    }

    /// A number that changes whenever any object is loaded or unloaded.
    pub(crate) fn changes(&self) -> u64 {
        self.loads + self.unloads
    }
}

// A visit is a call of `dl_iterate_phdr`, which holds the loader's lock. A forked child would
// inherit that lock as held, so a fork waits until none of the runtime's visits is under way.
static VISITORS: AtomicUsize = AtomicUsize::new(0);
static IS_FORKING: AtomicBool = AtomicBool::new(false);
/// How many of the program's own calls of `dl_iterate_phdr` hold the loader's lock, or soon will.
static PROGRAMS_VISITS: AtomicUsize = AtomicUsize::new(0);

/// Calls `visit` with each loaded object, the program first, until `visit` returns false. It does
/// nothing while any thread is inside [`for_program`].
///
/// This takes the loader's lock, so the caller must not hold any of boxscore's own locks.
pub(crate) fn for_each(mut visit: impl FnMut(&Loaded) -> bool) {
    type Visit<'a> = &'a mut dyn FnMut(&Loaded) -> bool;
    type Callback = unsafe extern "C" fn(&Loaded, usize, *mut c_void) -> c_int;

    unsafe extern "C" {
        fn dl_iterate_phdr(callback: Callback, data: *mut c_void) -> c_int;
    }
    unsafe extern "C" fn forward(loaded: &Loaded, _: usize, data: *mut c_void) -> c_int {
        // SAFETY: `data` points to the `Visit` below.
        let visit = unsafe { &mut *data.cast::<Visit<'_>>() };
        c_int::from(!visit(loaded))
    }

    VISITORS.fetch_add(1, SeqCst);
    while IS_FORKING.load(SeqCst) {
        VISITORS.fetch_sub(1, SeqCst);
        std::thread::yield_now();
        VISITORS.fetch_add(1, SeqCst);
    }
    let mut visit: Visit<'_> = &mut visit;
    if PROGRAMS_VISITS.load(SeqCst) == 0 {
        // SAFETY: `forward` uses the pointer only during this call.
        unsafe { dl_iterate_phdr(forward, (&raw mut visit).cast()) };
    }
    VISITORS.fetch_sub(1, SeqCst);
}

/// Runs `visit`, which is the program's own call of `dl_iterate_phdr`, and makes `for_each` do
/// nothing meanwhile. The program's callback holds the loader's lock and may wait for any thread.
/// If that thread waited for the same lock inside the allocator hook, the two would deadlock.
#[cfg(glibc)]
pub(crate) fn for_program<T>(visit: impl FnOnce() -> T) -> T {
    PROGRAMS_VISITS.fetch_add(1, SeqCst);
    wait_for_visitors();
    let result = visit();
    PROGRAMS_VISITS.fetch_sub(1, SeqCst);
    result
}

/// Waits for the runtime's calls of `dl_iterate_phdr` to end, and holds new ones back.
pub(crate) fn before_fork() {
    IS_FORKING.store(true, SeqCst);
    wait_for_visitors();
}

fn wait_for_visitors() {
    /// The longest wait. It has a limit, because a thread that is inside `dl_iterate_phdr` may
    /// itself be waiting for the calling thread.
    const PATIENCE: Duration = Duration::from_secs(1);

    let start = Instant::now();
    while VISITORS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::yield_now();
    }
}

pub(crate) fn after_fork(is_child: bool) {
    if is_child {
        VISITORS.store(0, SeqCst);
    }
    IS_FORKING.store(false, SeqCst);
}

//! Tuned stacks must equal the system's, on the first visit and on every later one.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::ptr::NonNull;

use boxscore_format::recording::Call;

use super::calls::CALLS;
use super::tuned::Unwinder;

#[derive(Default)]
struct Check {
    unwinder: Option<Unwinder>,
    equal: usize,
    cut: usize,
    unsupported: usize,
    different: usize,
}

crate::os::local::local!(
    static CHECK: Option<NonNull<Check>> = None;
);

struct Comparing;

#[global_allocator]
static ALLOC: Comparing = Comparing;

// SAFETY: it forwards to `System`.
unsafe impl GlobalAlloc for Comparing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // Taking it leaves out the comparison's own allocations.
        if let Some(mut check) = CHECK.replace(None) {
            // SAFETY: it was leaked, and only this thread has it.
            compare(unsafe { check.as_mut() });
            CHECK.set(Some(check));
        }
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Innermost first.
fn addresses(mut call: u32) -> Vec<usize> {
    let table = CALLS.lock();
    let mut addresses = Vec::new();
    while call > 0 {
        let Call { address, outer, .. } = table.calls[call as usize - 1];
        addresses.push(address as usize);
        call = outer;
    }
    addresses
}

#[inline(never)]
fn capture(unwinder: &mut Unwinder) -> Option<u32> {
    unwinder.capture()
}

#[inline(never)]
fn compare(check: &mut Check) {
    let Some(ours) =
        capture(check.unwinder.get_or_insert_with(|| Unwinder::new(false))).map(addresses)
    else {
        check.unsupported += 1;
        return;
    };
    let mut theirs = Vec::new();
    crate::os::unwinder::unwind(&mut theirs, 10_000);
    // The two agree from this function's caller outwards.
    let ours = &ours[2..];
    let start = theirs.iter().position(|&address| address == ours[0]);
    let theirs = super::calls::folded(&theirs[start.unwrap_or(0)..]);
    if ours
        .strip_suffix(&[Call::CUT as usize])
        .is_some_and(|inner| theirs.starts_with(inner))
    {
        check.cut += 1;
    } else if theirs == ours {
        check.equal += 1;
    } else {
        check.different += 1;
    }
}

fn checked(work: impl FnOnce()) -> &'static Check {
    super::calls::prepare();
    CHECK.set(Some(Box::leak(Box::<Check>::default()).into()));
    work();
    // SAFETY: it was leaked, and nothing changes it any more.
    let check = unsafe { CHECK.replace(None).unwrap().as_ref() };
    assert_eq!(check.different, 0);
    check
}

/// Takes one kind of frame for each step, and allocates at the end.
#[inline(never)]
fn follow(path: &[u8]) {
    let Some((step, rest)) = path.split_first() else {
        return drop(black_box(Box::new(0u8)));
    };
    [plain, twin, aligned, large, through_c][usize::from(*step)](rest);
    black_box(());
}

#[inline(never)]
fn plain(rest: &[u8]) {
    follow(rest);
    black_box(1);
}

/// Has `plain`'s frame size, so only the return address tells the two apart.
#[inline(never)]
fn twin(rest: &[u8]) {
    follow(rest);
    black_box(2);
}

#[inline(never)]
fn aligned(rest: &[u8]) {
    #[repr(align(256))]
    struct Aligned(#[expect(dead_code)] u8);
    let local = Aligned(0);
    black_box(&local);
    follow(rest);
    black_box(&local);
}

#[inline(never)]
fn large(rest: &[u8]) {
    let local = [0u8; 5000];
    black_box(&local);
    follow(rest);
    black_box(&local);
}

/// glibc's `qsort` has a frame of variable size.
#[inline(never)]
fn through_c(rest: &[u8]) {
    unsafe extern "C" fn order(left: *const c_void, _: *const c_void) -> c_int {
        // SAFETY: the items are the slices below.
        follow(unsafe { left.cast::<&[u8]>().read() });
        0
    }
    let mut items = [rest, rest];
    // SAFETY: the count and size describe `items`.
    unsafe {
        libc::qsort(
            items.as_mut_ptr().cast(),
            2,
            size_of::<&[u8]>(),
            Some(order),
        )
    };
}

#[test]
fn random_paths_on_several_threads() {
    let walk = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let paths: Vec<Vec<u8>> = (0..300)
            .map(|_| (0..random.usize(..12)).map(|_| random.u8(..5)).collect())
            .collect();
        let check = checked(|| (0..1500).for_each(|_| follow(&paths[random.usize(..paths.len())])));
        assert_eq!((check.equal, check.unsupported), (1500, 0));
    };
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || walk(seed)))));
}

#[test]
fn deep_recursion_is_whole_up_to_the_limit_and_then_cut() {
    let check =
        checked(|| (0..3).for_each(|_| [&[0; 200][..], &[1; 400]].into_iter().for_each(follow)));
    assert_eq!((check.equal, check.cut), (3, 3));
}

#[test]
fn a_frame_too_large_for_a_guess() {
    #[inline(never)]
    fn huge(rest: &[u8]) {
        let local = [0u8; 600_000];
        black_box(&local);
        follow(rest);
        black_box(&local);
    }
    let callers: [fn(&[u8]); 2] = [
        |rest| {
            huge(rest);
            black_box(1);
        },
        |rest| {
            huge(rest);
            black_box(2);
        },
    ];
    let check =
        checked(|| (0..12).for_each(|turn| black_box(callers)[turn % 2](&[turn as u8 % 3])));
    assert_eq!((check.equal, check.unsupported), (12, 0));
}

#[test]
fn real_crates() {
    let check = checked(|| {
        for pattern in [r"(\w+)@([a-z]+)\.(com|org)"; 2] {
            regex::Regex::new(pattern)
                .unwrap()
                .captures("ada@example.org");
            serde_json::from_str::<serde_json::Value>(r#"{"a": [1, {"b": ["c", {"d": null}]}]}"#)
                .unwrap();
            let runtime = tokio::runtime::Builder::new_current_thread()
                .build()
                .unwrap();
            runtime.block_on(async { tokio::spawn(async { vec![1] }).await.unwrap() });
        }
    });
    assert!(check.equal > 2000, "{}", check.equal);
    assert_eq!(check.unsupported, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_frame_is_left_to_the_systems_unwinder() {
    extern "C" fn handler(_: c_int) {
        follow(&[0]);
    }
    // SAFETY: the signal is raised on this thread, at a point where allocating is safe.
    let check = checked(|| unsafe {
        libc::signal(libc::SIGUSR1, handler as *const () as libc::sighandler_t);
        libc::raise(libc::SIGUSR1);
    });
    // An emulator's signal frame has no unwind information at all.
    assert_eq!((check.equal, check.unsupported + check.cut), (0, 1));
}

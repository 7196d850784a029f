//! Linking boxscore must not change what a program does, or count wrongly in one.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use boxscore::{Budget, Pool, measure, measure_future, profile};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn block(size: usize) -> Vec<u8> {
    black_box(Vec::with_capacity(size))
}

/// Runs `work` while another thread calls `noise` without pause.
fn beside(noise: impl Fn() + Sync, work: impl FnOnce()) {
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                noise();
            }
        });
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        stop.store(true, Relaxed);
        result.unwrap();
    });
}

#[test]
fn counters_are_consistent_while_another_thread_reallocates() {
    let pool = Pool::new();
    let resize = || {
        pool.enrol();
        let mut list = block(8);
        for _ in 0..1000 {
            list.reserve_exact(16);
            black_box(&mut list).shrink_to(8);
        }
    };
    beside(resize, || {
        for _ in 0..20_000 {
            let ((), stats) = pool.measure(|| ());
            assert!(stats.reallocs <= stats.allocs, "{stats:?}");
            assert!(
                (8 * stats.allocs..=16 * stats.allocs).contains(&stats.bytes),
                "{stats:?}"
            );
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_child_of_a_fork_measures_exactly_while_another_thread_was_measuring() {
    let busy = || _ = profile(|| block(10)).1.sites().len();
    beside(busy, || {
        for round in 0..100 {
            // SAFETY: the child only allocates, measures and exits.
            let child = unsafe { libc::fork() };
            if child == 0 {
                // SAFETY: a hang becomes a signal.
                unsafe { libc::alarm(60) };
                let (_, seen) = profile(|| block(77));
                let is_exact =
                    seen.stats().bytes == 77 && (round % 50 > 0 || seen.sites().len() == 1);
                // SAFETY: it skips the parent's destructors.
                unsafe { libc::_exit(i32::from(!is_exact)) };
            }
            let mut status = -1;
            // SAFETY: the child is ours.
            unsafe { libc::waitpid(child, &mut status, 0) };
            assert_eq!(status, 0, "round {round}");
        }
    });
}

#[test]
fn a_thread_with_a_small_stack_runs() {
    for kibibytes in [32, 16] {
        let small = || {
            thread::Builder::new()
                .stack_size(kibibytes << 10)
                .spawn(|| block(7777))
                .unwrap()
                .join()
        };
        let (_, seen) = profile(small);
        assert!(seen.stats().bytes >= 7777);
    }
    let inside = thread::Builder::new()
        .stack_size(32 << 10)
        .spawn(|| profile(|| block(7777)).1);
    assert_eq!(inside.unwrap().join().unwrap().sites()[0].bytes, 7777);
}

// A function whose unwind rule puts its caller far above the stack.
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
std::arch::global_asm!(
    "boxscore_test_liar:",
    ".cfi_startproc",
    "push rax",
    ".cfi_def_cfa_offset 0x70000000",
    "call rdi",
    "pop rax",
    "ret",
    ".cfi_endproc",
    ".globl boxscore_test_liar",
);

#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
#[test]
fn a_frame_whose_unwind_rule_points_outside_the_stack_cuts_it() {
    unsafe extern "C" {
        safe fn boxscore_test_liar(callback: extern "C" fn());
    }
    extern "C" fn allocate() {
        block(7777);
    }
    let ((), seen) = profile(|| (0..3).for_each(|_| boxscore_test_liar(allocate)));
    assert_eq!(
        (
            seen.sites().len(),
            seen.sites()[0].allocs,
            seen.sites()[0].cut
        ),
        (1, 3, true)
    );
}

#[test]
fn what_a_started_thread_frees_long_after_the_closure_never_counts() {
    let net_bytes = |delay: Duration| {
        let (go, wait) = mpsc::sync_channel::<()>(0);
        let start = std::time::Instant::now();
        let (thread, stats) = measure(|| {
            let thread = thread::spawn(move || {
                let held = block(100_000);
                _ = wait.recv();
                thread::sleep(delay);
                drop(held);
            });
            go.send(()).unwrap();
            thread
        });
        // A busy machine may hold this thread up until the free is no longer after the closure.
        let is_in_time = start.elapsed() < delay;
        thread.join().unwrap();
        is_in_time.then_some(stats.net_bytes)
    };
    for delay in [19, 21].map(Duration::from_millis) {
        let net_bytes = (0..100).find_map(|_| net_bytes(delay));
        assert_eq!(net_bytes.map(|net| net / 100_000), Some(1), "{delay:?}");
    }
}

#[test]
fn the_bookkeeping_of_scoped_threads_is_no_leak() {
    let work = || thread::scope(|scope| drop(scope.spawn(|| drop(block(8)))));
    work();
    for _ in 0..200 {
        Budget::new()
            .leaked_bytes(0)
            .ignore_other_threads()
            .assert(work);
    }
}

#[test]
fn a_block_that_a_thread_outside_the_profile_frees_is_freed() {
    let (give, take) = mpsc::sync_channel::<Vec<u8>>(0);
    let (done, wait) = mpsc::sync_channel(0);
    thread::spawn(move || {
        for mut block in take {
            block.reserve(10_000);
            drop(block);
            done.send(()).unwrap();
        }
    });
    let ((), seen) = profile(|| {
        give.send(block(7777)).unwrap();
        wait.recv().unwrap();
    });
    let site = seen.sites().iter().find(|site| site.bytes == 7777).unwrap();
    assert_eq!(
        (site.allocs, site.leaked_blocks, site.leaked_bytes),
        (1, 0, 0)
    );
}

#[test]
fn wrapping_a_future_adds_a_small_fixed_size() {
    let large = || async {
        let held = [0_u8; 64 << 10];
        std::future::ready(()).await;
        black_box(&held);
    };
    let twice = measure_future(boxscore::carry_future(boxscore::profile_future(large())));
    assert!(
        size_of_val(&twice) < size_of_val(&large()) + 256,
        "{}",
        size_of_val(&twice)
    );
}

#[test]
fn nested_profiles_each_have_all_that_is_inside_them() {
    fn nest(depth: u64) {
        let ((), seen) = profile(|| {
            let _held = block(8);
            if depth > 1 {
                nest(depth - 1);
            }
        });
        assert_eq!(
            (seen.stats().allocs, seen.stats().peak_bytes),
            (depth, 8 * depth)
        );
        if depth % 250 == 0 {
            assert_eq!(
                seen.sites().iter().map(|site| site.peak_bytes).sum::<u64>(),
                8 * depth
            );
        }
    }
    thread::Builder::new()
        .stack_size(64 << 20)
        .spawn(|| nest(1000))
        .unwrap()
        .join()
        .unwrap();
}

/// Under an emulator, only cargo's runner can start it.
fn this_program() -> std::process::Command {
    let program = std::env::current_exe().unwrap();
    let is_runner = |(name, _): &(String, String)| {
        name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER")
    };
    let runner = std::env::vars().find(is_runner).filter(|_| cfg!(unix));
    let Some((_, runner)) = runner else {
        return std::process::Command::new(program);
    };
    let mut words = runner.split(' ');
    let mut command = std::process::Command::new(words.next().unwrap());
    command.args(words).arg(program);
    command
}

/// It runs this test again, with libtest's capture on whatever this run has.
#[test]
fn a_failure_names_libtests_capture() {
    const CHILD_VARIABLE: &str = "BOXSCORE_TEST_PRINTS";

    if std::env::var_os(CHILD_VARIABLE).is_some() {
        println!("first");
        return boxscore::assert_no_alloc(|| println!("a line that is longer than the first one"));
    }
    let mut child = this_program();
    child
        .arg("a_failure_names")
        .env(CHILD_VARIABLE, "1")
        .env_remove("RUST_TEST_NOCAPTURE");
    let text = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(
        text.contains("1  libtest's capture of printed output") && !text.contains("Vec<u8> at"),
        "{text}"
    );
    assert!(child.arg("--nocapture").output().unwrap().status.success());
}

//! A budget fails for work that another thread does for it, and never for another test's.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Condvar, LazyLock, Mutex, RwLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use boxscore::{Budget, Pool, Stats, assert_no_alloc, carry, carry_future, measure};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

const BLOCK: usize = 100_000;

/// Nothing tells whom a worker serves that no living thread has started or woken. So the tests that
/// turn on such a worker run alone.
static STRANGERS: RwLock<()> = RwLock::new(());

fn allocate() {
    drop(black_box(Vec::<u8>::with_capacity(BLOCK)));
}

/// However often `work` is called, a budget that its own thread keeps must fail on the other's block.
#[track_caller]
fn always_fails(work: impl FnMut()) {
    fails_each_of(50, work);
}

fn fails_each_of(rounds: u32, mut work: impl FnMut()) {
    work();
    for round in 0..rounds {
        let budget = Budget::new().bytes(BLOCK as u64 - 1);
        let failure = catch_unwind(AssertUnwindSafe(|| budget.assert(&mut work)));
        let message = *failure
            .expect_err(&format!("round {round} passed"))
            .downcast::<String>()
            .unwrap();
        assert!(
            message.contains("boxscore::Budget::new().bytes(99999).ignore_other_threads().assert"),
            "{message}"
        );
    }
    let ((), stats) = measure(&mut work);
    assert!(
        stats.bytes < BLOCK as u64 && stats.doubtful_bytes >= BLOCK as u64,
        "{stats:?}"
    );
    Budget::new()
        .bytes(BLOCK as u64 - 1)
        .ignore_other_threads()
        .assert(work);
}

/// Starts a thread that is no relation of this test's.
fn spawn_stranger<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> thread::JoinHandle<T> {
    // A thread that boxscore's own work starts has no ties.
    boxscore_runtime::Own::new(|| std::cell::Cell::new(Some(thread::spawn(work))))
        .with(|thread| thread.take())
        .unwrap()
}

/// Makes it on a thread that is no relation of this test's.
fn elsewhere<T: Send + 'static>(make: fn() -> T) -> T {
    spawn_stranger(make).join().unwrap()
}

#[test]
fn rayons_global_pool() {
    let _turn = STRANGERS.read();
    elsewhere(rayon::current_num_threads);
    always_fails(|| _ = rayon::join(allocate, allocate));
}

#[test]
fn a_tokio_runtime() {
    static PLAIN: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
        elsewhere(|| tokio::runtime::Builder::new_multi_thread().build().unwrap())
    });
    static WITH_IO: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| elsewhere(|| tokio::runtime::Runtime::new().unwrap()));
    let _turn = STRANGERS.read();
    for runtime in [&*PLAIN, &*WITH_IO] {
        always_fails(|| {
            runtime
                .block_on(runtime.spawn(async { allocate() }))
                .unwrap()
        });
    }
}

#[test]
fn a_channel_worker() {
    let _turn = STRANGERS.read();
    let (ask, jobs) = mpsc::sync_channel::<()>(1);
    let (done, wait) = mpsc::sync_channel(1);
    thread::spawn(move || {
        for () in jobs {
            allocate();
            done.send(()).unwrap();
        }
    });
    always_fails(|| ask.send(()).ok().and_then(|()| wait.recv().ok()).unwrap());

    // This one spins before it sleeps.
    let (ask, jobs) = crossbeam_channel::bounded::<()>(1);
    let (done, wait) = crossbeam_channel::bounded(1);
    thread::spawn(move || {
        for () in jobs {
            allocate();
            done.send(()).unwrap();
        }
    });
    always_fails(|| ask.send(()).ok().and_then(|()| wait.recv().ok()).unwrap());
}

#[test]
fn a_worker_that_only_spins() {
    const STOP: u32 = 2;

    let state = Arc::new(AtomicU32::new(0));
    let shared = Arc::clone(&state);
    let worker = thread::spawn(move || {
        while shared.load(SeqCst) != STOP {
            if shared.load(SeqCst) == 1 {
                allocate();
                shared.store(0, SeqCst);
            }
        }
    });
    let result = catch_unwind(|| {
        // Each round watches the worker for a while.
        fails_each_of(4, || {
            state.store(1, SeqCst);
            while state.load(SeqCst) == 1 {}
        })
    });
    state.store(STOP, SeqCst);
    worker.join().unwrap();
    result.unwrap();
}

#[test]
fn a_worker_that_is_still_awake_from_an_earlier_job() {
    static STATE: AtomicU32 = AtomicU32::new(0);
    const STOP: u32 = 2;

    let _turn = STRANGERS.write();
    let worker = elsewhere(|| {
        thread::spawn(|| {
            thread::park();
            while STATE.load(SeqCst) != STOP {
                if STATE.load(SeqCst) == 1 {
                    allocate();
                    _ = STATE.compare_exchange(1, 0, SeqCst, SeqCst);
                }
            }
        })
    });
    // It must be asleep, to be woken.
    thread::sleep(Duration::from_millis(100));
    worker.thread().unpark();
    let result = catch_unwind(|| {
        fails_each_of(2, || {
            STATE.store(1, SeqCst);
            while STATE.load(SeqCst) == 1 {}
        })
    });
    STATE.store(STOP, SeqCst);
    worker.join().unwrap();
    result.unwrap();
}

#[test]
fn a_strangers_worker_that_has_never_slept() {
    static STATE: AtomicU32 = AtomicU32::new(0);
    const STOP: u32 = 2;

    let _turn = STRANGERS.write();
    fn work() {
        while STATE.load(SeqCst) != STOP {
            if STATE.load(SeqCst) == 1 {
                allocate();
                _ = STATE.compare_exchange(1, 0, SeqCst, SeqCst);
            }
        }
    }
    let worker = elsewhere(|| thread::spawn(work));
    let result = catch_unwind(|| {
        for wait in [std::hint::spin_loop, thread::yield_now] {
            fails_each_of(2, || {
                STATE.store(1, SeqCst);
                while STATE.load(SeqCst) == 1 {
                    wait();
                }
            })
        }
    });
    STATE.store(STOP, SeqCst);
    worker.join().unwrap();
    result.unwrap();
}

/// Has a stranger's worker do one job, signal `done`, and go to sleep. Returns the doubtful bytes.
/// The closure neither sleeps nor wakes anyone, like a caller of rayon whose job is finished
/// before the caller gets as far as waiting for it.
fn doubt_of_one_job(done: &'static Condvar, starts_late: bool) -> u64 {
    static STATE: AtomicU32 = AtomicU32::new(0);
    const READY: u32 = 1;
    const ASKED: u32 = 2;
    const FINISHED: u32 = 3;
    const STOP: u32 = 4;

    let spin_until = |state| while STATE.load(SeqCst) != state {};
    let start_worker = || {
        let worker = spawn_stranger(move || {
            // boxscore first sees a thread with no ties when that thread allocates.
            drop(black_box(Box::new(0_u8)));
            STATE.store(READY, SeqCst);
            spin_until(ASKED);
            allocate();
            done.notify_all();
            STATE.store(FINISHED, SeqCst);
            while STATE.load(SeqCst) != STOP {
                thread::park();
            }
        });
        spin_until(READY);
        worker
    };
    let early_worker = (!starts_late).then(start_worker);
    let (worker, stats) = measure(|| {
        let worker = early_worker.unwrap_or_else(start_worker);
        STATE.store(ASKED, SeqCst);
        spin_until(FINISHED);
        worker
    });
    STATE.store(STOP, SeqCst);
    worker.thread().unpark();
    worker.join().unwrap();
    stats.doubtful_bytes
}

#[test]
fn a_strangers_worker_that_signals_before_the_closure_can_wait() {
    static OURS: Condvar = Condvar::new();

    let _turn = STRANGERS.write();
    let lock = Mutex::new(());
    for starts_late in [false, true] {
        drop(OURS.wait_timeout(lock.lock().unwrap(), Duration::from_millis(1)));
        let doubt = doubt_of_one_job(&OURS, starts_late);
        assert!(doubt >= BLOCK as u64, "{starts_late}: {doubt}");
    }
}

#[test]
fn a_strangers_worker_that_signals_someone_else_causes_no_doubt() {
    static THEIRS: Condvar = Condvar::new();

    let _turn = STRANGERS.write();
    for starts_late in [false, true] {
        assert_eq!(doubt_of_one_job(&THEIRS, starts_late), 0, "{starts_late}");
    }
}

/// Wakes a thread that then measures, while a second thread allocates once and goes to sleep.
/// Returns the doubtful bytes. The second thread is woken by the measuring thread before it
/// measures, or else by the same thread that woke the measuring one.
fn doubt_after_being_woken(is_passed_on: bool) -> u64 {
    const AWAKE: u32 = 1;
    const ASKED: u32 = 2;
    const FINISHED: u32 = 3;
    const STOP: u32 = 4;

    let state = AtomicU32::new(0);
    let spin_until = |wanted| while state.load(SeqCst) != wanted {};
    thread::scope(|scope| {
        let second = scope.spawn(|| {
            thread::park();
            state.store(AWAKE, SeqCst);
            spin_until(ASKED);
            allocate();
            state.store(FINISHED, SeqCst);
            while state.load(SeqCst) != STOP {
                thread::park();
            }
        });
        let wake_second = || {
            let second = second.thread().clone();
            move || second.unpark()
        };
        let pass_on = is_passed_on.then(wake_second);
        let measuring = scope.spawn(|| {
            thread::park();
            if let Some(pass_on) = pass_on {
                pass_on();
            }
            spin_until(AWAKE);
            let ((), stats) = measure(|| {
                state.store(ASKED, SeqCst);
                spin_until(FINISHED);
            });
            stats.doubtful_bytes
        });
        // They must be asleep, to be woken.
        thread::sleep(Duration::from_millis(100));
        measuring.thread().unpark();
        if !is_passed_on {
            second.thread().unpark();
        }
        let doubt = measuring.join();
        state.store(STOP, SeqCst);
        second.thread().unpark();
        doubt.unwrap()
    })
}

/// Tests that wait for one lock are woken together in this way.
#[test]
fn a_thread_that_was_only_woken_together_with_the_measuring_one_causes_no_doubt() {
    let _turn = STRANGERS.write();
    assert_eq!(doubt_after_being_woken(false), 0);
}

#[test]
fn a_worker_that_the_measuring_thread_woke_after_its_own_wake_up() {
    let _turn = STRANGERS.write();
    assert!(doubt_after_being_woken(true) >= BLOCK as u64);
}

/// A test and its harness meet in this way, at the mutex that std takes to start a thread.
#[test]
fn a_thread_that_only_had_a_mutex_after_the_measuring_one_causes_no_doubt() {
    static MUTEX: Mutex<()> = Mutex::new(());
    static STATE: AtomicU32 = AtomicU32::new(0);
    const AWAKE: u32 = 1;
    const ASKED: u32 = 2;
    const FINISHED: u32 = 3;
    const STOP: u32 = 4;

    let _turn = STRANGERS.write();
    let spin_until = |state| while STATE.load(SeqCst) != state {};
    let guard = MUTEX.lock();
    let stranger = spawn_stranger(move || {
        // boxscore first sees a thread with no ties when that thread allocates.
        drop(black_box(Box::new(0_u8)));
        drop(MUTEX.lock());
        STATE.store(AWAKE, SeqCst);
        spin_until(ASKED);
        allocate();
        STATE.store(FINISHED, SeqCst);
        while STATE.load(SeqCst) != STOP {
            thread::park();
        }
    });
    // It must be asleep, to be woken.
    thread::sleep(Duration::from_millis(100));
    drop(guard);
    spin_until(AWAKE);
    let ((), stats) = measure(|| {
        STATE.store(ASKED, SeqCst);
        spin_until(FINISHED);
    });
    STATE.store(STOP, SeqCst);
    stranger.thread().unpark();
    stranger.join().unwrap();
    assert_eq!(stats.doubtful_bytes, 0);
}

#[test]
fn a_closure_that_writes_or_yields_passes_beside_another_tests_event_loop() {
    use std::io::Write;

    let _turn = STRANGERS.write();
    let runtime = elsewhere(|| tokio::runtime::Runtime::new().unwrap());
    runtime.spawn(async {
        loop {
            allocate();
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    });
    let path = std::env::temp_dir().join(format!("boxscore-eight-{}", std::process::id()));
    let file = std::fs::File::create(&path).unwrap();
    let write = || (&file).write_all(&1_u64.to_ne_bytes()).unwrap();
    let closures: [&dyn Fn(); 2] = [&write, &thread::yield_now];
    thread::sleep(Duration::from_millis(50));
    for closure in closures.iter().cycle().take(20) {
        assert_no_alloc(|| (closure(), thread::sleep(Duration::from_millis(5))));
    }
    drop(file);
    std::fs::remove_file(path).unwrap();
}

#[test]
fn a_closure_that_waits_for_nobody_reads_zero_beside_busy_threads() {
    let _turn = STRANGERS.read();
    let stop = AtomicBool::new(false);
    let compute = || {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(300) {}
    };
    let closures: [&dyn Fn(); 3] = [&|| (), &compute, &|| {
        thread::sleep(Duration::from_micros(300))
    }];
    thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(SeqCst) {
                allocate();
                _ = thread::spawn(allocate).join();
            }
        });
        let result = catch_unwind(AssertUnwindSafe(|| {
            for closure in closures.iter().cycle().take(150) {
                assert_no_alloc(closure);
                assert_eq!(measure(closure).1, Stats::default());
            }
        }));
        stop.store(true, SeqCst);
        result.unwrap();
    });
}

#[test]
fn a_budget_counts_a_pool() {
    let _turn = STRANGERS.read();
    let workers = rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .build()
        .unwrap();
    let pool = Pool::new();
    workers.broadcast(|_| pool.enrol());
    let failure = catch_unwind(AssertUnwindSafe(|| {
        Budget::new()
            .bytes(1000)
            .pool(pool)
            .assert(|| workers.install(allocate))
    }));
    assert!(
        failure
            .unwrap_err()
            .downcast::<String>()
            .unwrap()
            .starts_with("over budget: bytes: 10")
    );
}

#[test]
fn a_carried_job_counts_and_its_neighbour_does_not() {
    let _turn = STRANGERS.read();
    let workers = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let ((), stats) = measure(|| {
        workers.install(carry(allocate));
        workers.install(allocate);
    });
    assert_eq!(
        (stats.bytes / BLOCK as u64, stats.peak_bytes / BLOCK as u64),
        (1, 1)
    );
}

#[cfg(feature = "sites")]
#[test]
fn two_requests_each_count_their_own_tasks_with_sites() {
    let _turn = STRANGERS.read();
    let request = async |tasks: u64| {
        for _ in 0..tasks {
            let inner = async { tokio::spawn(carry_future(async { allocate() })).await };
            tokio::spawn(carry_future(inner)).await.unwrap().unwrap();
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(3)
        .build()
        .unwrap();
    let requests = [30, 70].map(|tasks| runtime.spawn(boxscore::profile_future(request(tasks))));
    let blocks = requests.map(|request| {
        let ((), profile) = runtime.block_on(request).unwrap();
        let ours = profile
            .sites()
            .iter()
            .filter(|site| site.size_range.0 == BLOCK as u64);
        ours.map(|site| site.allocs).sum::<u64>()
    });
    assert_eq!(blocks, [30, 70]);
}

//! Whose allocations a measurement counts.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, mpsc};
use std::thread;

use boxscore::{Pool, Stats, measure, measure_all_threads, measure_future};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

/// Large enough to tell from a thread's own bookkeeping.
const BLOCK: u64 = 100_000;

fn blocks(count: usize) {
    (0..count).for_each(|_| drop(black_box(Vec::<u8>::with_capacity(BLOCK as usize))));
}

/// Runs `work` while another thread allocates without pause.
fn beside_noise<T>(work: impl FnOnce() -> T) -> T {
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| std::iter::from_fn(|| (!stop.load(Relaxed)).then(|| blocks(1))).count());
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        stop.store(true, Relaxed);
        result.unwrap()
    })
}

#[test]
fn an_empty_closure_is_zero_beside_a_busy_thread() {
    beside_noise(|| (0..5000).for_each(|_| assert_eq!(measure(|| ()).1, Stats::default())));
}

#[test]
fn sixteen_measurements_at_once_each_read_their_own() {
    let barrier = Barrier::new(16);
    thread::scope(|scope| {
        for count in 0..16 {
            let barrier = &barrier;
            scope.spawn(move || {
                assert_eq!(
                    measure(|| (barrier.wait(), blocks(count), barrier.wait()))
                        .1
                        .allocs,
                    count as u64
                )
            });
        }
    });
}

#[test]
fn all_threads_includes_one_that_already_runs() {
    let (go, wait) = mpsc::channel();
    let worker = thread::spawn(move || (wait.recv().unwrap(), blocks(100)));
    let (_, stats) = measure_all_threads(|| (go.send(()), worker.join()));
    assert!(stats.bytes >= 100 * BLOCK);
}

#[test]
fn a_pool_counts_its_own_work_beside_a_busy_one() {
    let (workers, pool) = (
        rayon::ThreadPoolBuilder::new()
            .num_threads(3)
            .build()
            .unwrap(),
        Pool::new(),
    );
    workers.broadcast(|_| pool.enrol());
    let (_, stats) = beside_noise(|| pool.measure(|| workers.broadcast(|_| blocks(100))));
    assert_eq!(stats.bytes / BLOCK, 300);
    assert_eq!(
        measure(|| workers.broadcast(|_| blocks(100))).1.bytes / BLOCK,
        0
    );
}

#[test]
fn blocks_freed_by_another_thread_do_not_pile_up_in_the_peak() {
    let pool = Pool::new();
    let ((give, take), (done, wait)) = (mpsc::sync_channel::<Vec<u8>>(0), mpsc::sync_channel(0));
    thread::spawn(move || {
        pool.enrol();
        for block in take {
            drop(block);
            done.send(()).unwrap();
        }
    });
    let hand_over = || {
        (
            give.send(vec![1; BLOCK as usize]).unwrap(),
            wait.recv().unwrap(),
        )
            .1
    };
    hand_over();
    let ((), stats) = pool.measure(|| (0..50).for_each(|_| hand_over()));
    assert_eq!(
        (
            stats.bytes / BLOCK,
            stats.peak_bytes / BLOCK,
            stats.net_bytes / BLOCK as i64
        ),
        (50, 1, 0)
    );
}

#[test]
fn a_future_is_followed_across_workers_and_apart_from_other_tasks() {
    let boxes = async |count| {
        for n in 0..count {
            drop(black_box(Box::new(n)));
            let mut yielded = false;
            std::future::poll_fn(|context| {
                context.waker().wake_by_ref();
                if std::mem::replace(&mut yielded, true) {
                    ().into()
                } else {
                    std::task::Poll::Pending
                }
            })
            .await;
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(3)
        .build()
        .unwrap();
    let (small, large) = (
        runtime.spawn(measure_future(boxes(100))),
        runtime.spawn(measure_future(boxes(1000))),
    );
    assert_eq!(
        [small, large].map(|task| runtime.block_on(task).unwrap().1.allocs),
        [100, 1000]
    );

    // Here every poll is certain to be on another thread.
    let mut future = Box::pin(measure_future(boxes(100)));
    let mut poll = || {
        future
            .as_mut()
            .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
    };
    let stats = loop {
        if let std::task::Poll::Ready(((), stats)) =
            thread::scope(|scope| scope.spawn(&mut poll).join().unwrap())
        {
            break stats;
        }
    };
    assert_eq!((stats.allocs, stats.peak_bytes), (100, 4));
}

mod started {
    use super::*;

    #[test]
    fn threads_and_their_threads_are_included() {
        let family = || {
            thread::spawn(|| (blocks(100), thread::spawn(|| blocks(10)).join().unwrap()))
                .join()
                .unwrap()
        };
        assert_eq!(beside_noise(|| measure(family)).1.bytes / BLOCK, 110);
    }

    #[test]
    fn peaks_add_up_only_when_they_overlap() {
        let in_turn =
            measure(|| (0..8).for_each(|_| thread::spawn(|| blocks(1)).join().unwrap())).1;
        let barrier = Barrier::new(8);
        let hold = || (black_box(vec![1u8; BLOCK as usize]), barrier.wait()).1;
        let together =
            measure(|| thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(hold))))).1;
        assert_eq!(
            (in_turn.peak_bytes / BLOCK, together.peak_bytes / BLOCK),
            (1, 8)
        );
    }

    #[test]
    fn thread_local_destructors_are_included() {
        struct Allocates;
        impl Drop for Allocates {
            fn drop(&mut self) {
                assert_eq!(measure(|| blocks(7)).1.allocs, 7);
            }
        }
        thread_local!(static LAST: Allocates = const { Allocates });
        assert_eq!(
            measure(|| thread::spawn(|| LAST.with(|_| ())).join().unwrap())
                .1
                .bytes
                / BLOCK,
            7
        );
    }

    #[test]
    fn a_thread_that_outlives_its_measurement_stays_out_of_the_next() {
        let (go, wait) = mpsc::channel();
        let (worker, _) = measure(|| thread::spawn(move || (wait.recv().unwrap(), blocks(100))));
        assert_eq!(measure(|| (go.send(()), worker.join())).1.bytes / BLOCK, 0);
    }
}

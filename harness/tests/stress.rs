//! Threads that start and end, panics, and nested and concurrent profiles, all at once.
//!
//! `scripts/memcheck.sh` runs this under Valgrind.

use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::thread;

use boxscore::{Pool, measure, measure_all_threads, profile};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

const SIZE: u64 = 3333;

struct AllocatesLast;

impl Drop for AllocatesLast {
    fn drop(&mut self) {
        boxes(1);
    }
}

thread_local!(static LAST: AllocatesLast = const { AllocatesLast });

fn boxes(count: u64) {
    static CONTENDED: Mutex<()> = Mutex::new(());
    for _ in 0..count {
        let _held = CONTENDED.lock().unwrap();
        drop(black_box(Box::new([0u8; SIZE as usize])));
    }
}

fn round(count: u64) {
    let pool = Pool::new();
    let ((), outer) = pool.profile(|| {
        assert!(
            catch_unwind(|| profile(|| {
                boxes(1);
                resume_unwind(Box::new(()))
            }))
            .is_err()
        );
        assert_eq!(profile(|| measure(|| boxes(count))).1.stats().allocs, count);
        thread::spawn(move || (pool.enrol(), boxes(count)))
            .join()
            .unwrap();
    });
    let ours = outer
        .sites()
        .iter()
        .filter(|site| site.size_range == (SIZE, SIZE));
    assert_eq!(ours.map(|site| site.allocs).sum::<u64>(), 1 + 2 * count);
    assert_eq!(
        outer.sites().iter().map(|site| site.allocs).sum::<u64>(),
        outer.stats().allocs
    );
}

#[test]
fn sixty_four_threads() {
    for _ in 0..2 {
        let ((), all) = measure_all_threads(|| {
            let threads: Vec<_> = (0..64)
                .map(|n| thread::spawn(move || LAST.with(|_| (0..3).for_each(|_| round(n)))))
                .collect();
            threads
                .into_iter()
                .for_each(|thread| thread.join().unwrap());
        });
        assert!(all.bytes / SIZE >= 64 + 3 * (64 + 64 * 63));
    }
}

//! What a profile says about its sites.

use std::hint::black_box;

use boxscore::{Profile, Site, measure, profile};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn block(size: usize) -> Vec<u8> {
    black_box(Vec::with_capacity(size))
}

fn of_size(profile: &Profile, size: u64) -> &Site {
    profile
        .sites()
        .iter()
        .find(|site| site.size_range == (size, size))
        .unwrap()
}

fn assert_sums(profile: &Profile) {
    let sum = |figure: fn(&Site) -> u64| profile.sites().iter().map(figure).sum::<u64>();
    let stats = profile.stats();
    assert_eq!(
        (
            sum(|site| site.allocs),
            sum(|site| site.reallocs),
            sum(|site| site.bytes)
        ),
        (stats.allocs, stats.reallocs, stats.bytes)
    );
}

#[test]
fn sites_say_who_holds_the_peak_and_who_leaks() {
    let (_kept, profile) = profile(|| {
        drop(block(50));
        let held = block(1000);
        let kept = block(30);
        drop(held);
        drop(block(70));
        kept
    });
    let fate = |size| {
        (
            of_size(&profile, size).peak_bytes,
            of_size(&profile, size).leaked_bytes,
        )
    };
    assert_eq!(
        [50, 1000, 30, 70].map(fate),
        [(0, 0), (1000, 0), (30, 30), (0, 0)]
    );
    assert_eq!(of_size(&profile, 70).by_size, [0, 0, 1, 0, 0, 0, 0, 0]);
}

#[test]
fn random_work_keeps_sites_equal_to_the_counter() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (_live, profile) = profile(|| {
            let mut live: Vec<Vec<u8>> = Vec::new();
            for _ in 0..500 {
                match (random.u8(..4), live.len()) {
                    (0, 1..) => drop(live.swap_remove(random.usize(..live.len()))),
                    (1, length @ 1..) => live[random.usize(..length)].reserve(random.usize(..5000)),
                    _ => live.push(block(random.usize(1..200))),
                }
            }
            live
        });
        assert_sums(&profile);
        let sum = |figure: fn(&Site) -> u64| profile.sites().iter().map(figure).sum::<u64>();
        assert_eq!(sum(|site| site.peak_bytes), profile.stats().peak_bytes);
        assert_eq!(
            sum(|site| site.leaked_bytes) as i64,
            profile.stats().net_bytes
        );
    }
}

#[test]
fn profiles_nest_and_cost_the_outer_one_nothing() {
    let ((inner, outer), stats) = measure(|| {
        let (inner, outer) =
            profile(|| (drop(block(1)), profile(|| drop(block(2))).1.sites().len()).1);
        (inner, outer.sites().len())
    });
    assert_eq!(
        (inner, outer, stats.allocs, stats.frees, stats.net_bytes),
        (1, 2, 2, 2, 0)
    );
}

#[test]
fn sixteen_profiles_at_once_each_have_their_own_sites() {
    let barrier = &std::sync::Barrier::new(16);
    let check = |size| {
        let (_, profile) = profile(|| (barrier.wait(), block(size), barrier.wait()));
        assert_eq!(
            profile
                .sites()
                .iter()
                .map(|site| site.bytes)
                .collect::<Vec<_>>(),
            [size as u64]
        );
    };
    std::thread::scope(|scope| (1..=16).for_each(|size| drop(scope.spawn(move || check(size)))));
}

#[test]
fn a_block_freed_on_another_thread_has_not_leaked() {
    let (_, profile) = profile(|| drop(std::thread::spawn(|| block(7777)).join()));
    assert_sums(&profile);
    let site = of_size(&profile, 7777);
    assert_eq!(
        (site.allocs, site.leaked_bytes, site.peak_bytes),
        (1, 0, 7777)
    );
}

#[test]
fn recursion_is_folded_and_a_stack_past_the_limit_is_marked() {
    #[inline(never)]
    fn descend(depth: usize, size: usize) {
        if depth == 0 {
            drop(block(size))
        } else {
            black_box(descend as fn(usize, usize))(depth - 1, size)
        }
        black_box(());
    }
    let ((), profile) = profile(|| (descend(300, 1), descend(1000, 2)).1);
    assert_eq!(
        (of_size(&profile, 1).cut, of_size(&profile, 2).cut),
        (false, true)
    );
    let frames = profile.stack(of_size(&profile, 1));
    let descents = frames.filter(|frame| frame.function.ends_with("descend"));
    // One calls itself, and one allocates. Inlining may add a copy of each.
    assert!((2..=4).contains(&descents.count()) || !cfg!(debug_assertions));
}

#[cfg(debug_assertions)]
#[test]
fn nearly_every_allocation_of_real_crates_has_a_type() {
    let workloads: [&dyn Fn(); 3] = [
        &|| {
            drop(
                serde_json::from_str::<serde_json::Value>(
                    r#"[{"a": "b", "c": [1, 2, {"d": "e\n"}]}]"#,
                )
                .unwrap()
                .to_string(),
            )
        },
        &|| {
            drop(
                regex::Regex::new(r"(\d{4})-(\d\d)-(?<day>\d\d)")
                    .unwrap()
                    .captures("2027-01-01"),
            )
        },
        &|| {
            tokio::runtime::Builder::new_current_thread()
                .build()
                .unwrap()
                .block_on(async {
                    let (send, mut receive) = tokio::sync::mpsc::channel(4);
                    (0..50).for_each(|n| drop(tokio::spawn(async move { n })));
                    tokio::spawn(async move { send.send(String::from("done")).await });
                    receive.recv().await
                });
        },
    ];
    for workload in workloads {
        let ((), profile) = profile(workload);
        assert_sums(&profile);
        let typed: u64 = profile
            .sites()
            .iter()
            .filter(|site| site.origin.type_name.is_some())
            .map(|site| site.allocs)
            .sum();
        assert!(
            typed * 100 >= profile.stats().allocs * 95,
            "{typed} have a type\n{profile}"
        );
    }
}

#[test]
#[should_panic = "leaked bytes: 1000"]
fn freeing_an_older_block_does_not_hide_a_leak() {
    let older = block(4096);
    boxscore::Budget::new()
        .leaked_bytes(0)
        .assert(|| (drop(older), std::mem::forget(block(1000))));
}

#[test]
fn a_thread_that_outlives_the_closure_adds_no_sites() {
    let late = || {
        (
            std::thread::sleep(std::time::Duration::from_millis(10)),
            block(7777),
        )
    };
    let (_running, profile) = profile(|| {
        let running = std::thread::spawn(late);
        std::thread::sleep(std::time::Duration::from_millis(2));
        running
    });
    assert_sums(&profile);
}

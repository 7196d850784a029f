//! What must hold on top of any allocator.

use std::hint::black_box;

#[test]
fn counts_sites_and_started_threads() {
    // Blocks of 8 bytes lie closer together here than in glibc's heap.
    let small_boxes = || {
        let mut boxes: Vec<_> = (0..black_box(1000u64)).map(Box::new).collect();
        boxes.retain(|n| **n % 4 == 0);
        boxes
    };
    let (_kept, profile) = boxscore::profile(|| std::thread::spawn(small_boxes).join().unwrap());
    let site = &profile.sites()[0];
    assert_eq!(site.size_range, (8, 8));
    assert_eq!((site.allocs, site.leaked_blocks), (1000, 250));
}

//! How a site's blocks lived and grew.

use std::collections::{BTreeSet, HashMap};
use std::hint::black_box as hide;

use boxscore::{Profile, profile};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

#[test]
fn growth_on_another_line_names_the_line_that_made_the_buffer() {
    let before = line!();
    let (_, profile) = profile(|| {
        let mut text = String::with_capacity(hide(4));
        let mut map = HashMap::with_capacity(hide(3));
        (0..100).for_each(|_| text.push('a'));
        (0..100).for_each(|key| _ = map.insert(key, key));
        (text, map)
    });
    let makers = profile
        .sites()
        .iter()
        .filter_map(|site| site.made_at.as_ref());
    let makers = BTreeSet::from_iter(makers.map(|place| place.line - before));
    assert_eq!(makers, [2, 3].into(), "{profile}");
}

#[test]
fn a_lifetime_is_counted_in_allocations_and_unknown_across_threads() {
    let (kept, profile) = profile(|| {
        let first = hide(Box::new([0u8; 100]));
        (0..5).for_each(|_| drop(hide(Box::new(0u8))));
        drop(first);
        let kept = hide(Box::new([0u8; 200]));
        (0..3).for_each(|_| drop(hide(Box::new(0u16))));
        kept
    });
    let lived = |profile: &Profile, size| {
        let site = profile
            .sites()
            .iter()
            .find(|site| site.size_range.1 == size);
        site.unwrap().lifetimes.map(|lifetimes| lifetimes.total)
    };
    assert_eq!(
        [100, 200, 1].map(|size| lived(&profile, size)),
        [5, 3, 0].map(Some)
    );
    drop(kept);

    let (_, profile) = boxscore::profile(|| {
        let block = Box::new([0u8; 777]);
        std::thread::spawn(move || drop(block)).join()
    });
    assert_eq!(lived(&profile, 777), None);
}

//! Each kind of advice is followed, and saves what it promised. A look-alike gets none.
#![allow(
    clippy::unnecessary_to_owned,
    clippy::vec_box,
    clippy::format_push_string
)]

use std::any::Any;
use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::hint::black_box as hide;

use boxscore::AdviceKind::{self, Borrow, Flatten, Inline, Reserve, Reuse, Unbox};
use boxscore::{Profile, measure, profile};
use smallvec::SmallVec;

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

/// What all its advice of one kind saves, and the text. It must have no other kind.
#[track_caller]
fn promise(profile: &Profile, kind: AdviceKind) -> (u64, String) {
    let advice = profile
        .sites()
        .iter()
        .filter_map(|site| site.advice.as_deref());
    let advice: Vec<_> = advice.collect();
    assert!(
        !advice.is_empty() && advice.iter().all(|one| one.kind == kind),
        "{profile}"
    );
    let saves: f64 = advice.iter().map(|one| one.saves).sum();
    (saves.round() as u64, advice[0].text.clone())
}

#[track_caller]
fn keeps_promise<A, B>(
    kind: AdviceKind,
    text: &str,
    before: impl FnOnce() -> A,
    after: impl FnOnce() -> B,
) {
    let (_, profile) = profile(before);
    let (saves, said) = promise(&profile, kind);
    assert!(said.contains(text), "{said}");
    assert_eq!(
        profile.stats().allocs - measure(after).1.allocs,
        saves,
        "{profile}"
    );
}

#[track_caller]
fn gets_none<T>(work: impl FnOnce() -> T) {
    let (_, profile) = profile(work);
    assert!(profile.stats().allocs > 0);
    assert!(
        profile.sites().iter().all(|site| site.advice.is_none()),
        "{profile}"
    );
}

#[derive(Clone, Copy, Default)]
struct Point(#[allow(dead_code)] [u32; 3]);

fn fill<T: Default>(mut list: Vec<T>) -> Vec<T> {
    for _ in 0..100 {
        list.push(T::default());
    }
    list
}

#[test]
fn reserve_a_vec() {
    let sized = || fill(Vec::<Point>::with_capacity(128));
    keeps_promise(
        Reserve,
        "Vec::with_capacity(128)",
        || fill(Vec::<Point>::new()),
        sized,
    );
    gets_none(sized);
}

#[test]
fn reserve_a_string_that_grows_on_two_lines() {
    let write = |mut text: String| {
        for _ in 0..50 {
            text.push_str("eleven long");
            text.push(',');
        }
        text
    };
    let sized = || write(String::with_capacity(704));
    keeps_promise(
        Reserve,
        "String::with_capacity(704)",
        || write(String::new()),
        sized,
    );

    let (_, profile) = profile(|| write(String::with_capacity(11)));
    let made_on = line!() - 1;
    for site in profile.sites().iter().filter(|site| site.reallocs > 0) {
        assert_eq!(site.origin.label() + " growth", site.origin.action());
        assert_eq!(site.made_at.as_ref().unwrap().line, made_on);
    }
}

#[test]
fn reserve_a_hash_table() {
    let fill = |mut map: HashMap<u64, u32>| {
        for key in 0..1000 {
            map.insert(key, 0);
        }
        map
    };
    let sized = || fill(HashMap::with_capacity(1792));
    let text = "HashMap::with_capacity(1792)";
    keeps_promise(Reserve, text, || fill(HashMap::new()), sized);
    keeps_promise(Reserve, text, || fill(HashMap::with_capacity(20)), sized);
    gets_none(sized);
}

#[test]
fn shrinking_is_not_growth() {
    gets_none(|| fill(Vec::<u64>::with_capacity(500)).into_boxed_slice());
}

#[test]
fn unbox() {
    let boxed = || (0..50).for_each(|n| drop(hide(Box::new(n) as Box<dyn Display>)));
    let plain = || (0..50).for_each(|n| _ = hide(&n as &dyn Display));
    keeps_promise(Unbox, "generic", boxed, plain);

    let boxed = || (0..50).for_each(|n| _ = hide(Box::new(move || n) as Box<dyn Fn() -> i32>)());
    let plain = || (0..50).for_each(|n| _ = hide(&move || n)());
    keeps_promise(Unbox, "impl Fn", boxed, plain);
}

#[test]
fn the_boxes_of_a_list_or_a_tree_are_needed() {
    struct Node(#[allow(dead_code)] Option<Box<Node>>);
    fn nest(depth: u32) -> Node {
        Node((depth > 0).then(|| Box::new(nest(depth - 1))))
    }
    gets_none(|| drop((0..50).fold(Node(None), |next, _| Node(Some(Box::new(next))))));
    gets_none(|| (0..10).for_each(|_| drop(hide(nest(5)))));
}

#[test]
fn flatten() {
    let points = || (0..100).map(|_| Point::default());
    let boxed = || Vec::from_iter(points().map(Box::new)).len();
    keeps_promise(Flatten, "Vec<Box<Point>>", boxed, || {
        Vec::from_iter(points()).len()
    });

    let erased = || {
        let mut map = HashMap::<u32, Box<dyn Any>>::with_capacity(100);
        for key in 0..100 {
            map.insert(key, Box::new(Point::default()));
        }
        map
    };
    keeps_promise(Flatten, "an enum", erased, || {
        HashMap::<u32, Point>::with_capacity(100)
    });
    gets_none(|| Vec::from_iter((0..100).map(|_| Box::new([0u8; 4096]))));
}

#[test]
fn reuse() {
    let anew = || (0..20).for_each(|_| drop(hide(fill(Vec::<u64>::new()))));
    let hoisted = || {
        (0..20).fold(Vec::<u64>::new(), |mut list, _| {
            list.clear();
            fill(list)
        })
    };
    keeps_promise(Reuse, "clear", anew, hoisted);
    gets_none(|| Vec::from_iter((0..20).map(|_| fill(Vec::<u64>::with_capacity(100)))));
}

#[test]
fn borrow() {
    let key = "a key that is far too long to be kept inline. ".repeat(9);
    let map = HashMap::from([(key.clone(), 1)]);
    let copied = || (0..30).for_each(|_| _ = hide(map.get(&key.as_str().to_string())));
    let borrowed = || (0..30).for_each(|_| _ = hide(map.get(&key)));
    keeps_promise(Borrow, "Borrow", copied, borrowed);
    gets_none(|| Vec::from_iter((0..30).map(|_| key.clone())));

    let (mut one, mut other) = (String::with_capacity(999), String::with_capacity(999));
    let formatted = || (0..30).for_each(|n| one.push_str(&format!("{n},")));
    let written = || (0..30).for_each(|n| write!(other, "{n},").unwrap());
    keeps_promise(Borrow, "write!", formatted, written);
}

#[test]
fn inline_covers_all_but_the_outliers() {
    let lengths = || (0..200).map(|index| if index == 7 { 900 } else { 1 + index % 6 });
    let spilled = || Vec::from_iter(lengths().map(|length| vec![1u32; length]));
    let inline = || Vec::from_iter(lengths().map(|n| SmallVec::<[u32; 8]>::from_elem(1, n)));
    keeps_promise(Inline, "SmallVec<[u32; 8]>", spilled, inline);
    gets_none(|| Vec::from_iter((0..200).map(|index| vec![1u32; 1 + index])));
}

#[test]
fn a_dependency_is_named_by_the_users_call_and_never_edited() {
    let numbers = [1234_u32; 200];
    let (_, profile) = profile(|| (0..10).for_each(|_| drop(serde_json::to_string(&numbers[..]))));
    let (_, text) = promise(&profile, Reuse);
    assert!(text.starts_with("serde_json::to_string makes it"), "{text}");
    assert!(profile.to_string().contains("at harness/tests/advice.rs:"));
    gets_none(|| serde_json::to_string(&numbers[..]));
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

#[test]
fn a_failed_budget_leads_with_its_advice() {
    let failure =
        std::panic::catch_unwind(|| boxscore::assert_no_alloc(|| fill(Vec::<u32>::new())));
    let message = *failure.unwrap_err().downcast::<String>().unwrap();
    let third = message.lines().nth(2).unwrap();
    assert!(
        third.starts_with("reserve saves 5: Vec<u32> at "),
        "{message}"
    );
}

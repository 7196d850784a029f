//! Allocations whose kind, type and line are known.
//!
//! `cargo test` runs it in a debug build. `scripts/corpus.sh` runs it in every other.
#![allow(
    clippy::vec_init_then_push,
    clippy::useless_format,
    clippy::redundant_allocation,
    clippy::box_collection
)]

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::ffi::{CStr, CString, OsString};
use std::hint::black_box as hide;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use boxscore::Kind;

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

// Pairs with one layout, which the optimiser likes to treat as one type.
#[derive(Clone, Copy, Default)]
struct Colour(#[allow(dead_code)] u32);
#[derive(Clone, Copy, Default)]
struct Shape(#[allow(dead_code)] u32);
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Order(u64);
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Invoice(u64);

fn any<T: Default>() -> T {
    hide(T::default())
}

const HELPERS: u32 = line!();
#[rustfmt::skip]
mod helpers {
    use super::*;
    #[inline(never)] pub fn erase<T: Any>(value: T) -> Box<dyn Any> { Box::new(value) }
    #[inline(never)] pub fn wrap<T>(value: T) -> Box<T> { Box::new(value) }
    #[inline(never)] pub fn box_colour(value: Colour) -> Box<Colour> { Box::new(value) }
    #[inline(never)] pub fn box_shape(value: Shape) -> Box<Shape> { Box::new(value) }
    #[inline(never)] pub fn arms(which: bool) -> Box<dyn Any> { match which {
        true => Box::new(any::<Colour>()),
        false => Box::new(any::<Shape>()),
    } }
    #[inline(never)] pub fn last_call(n: u8) -> String { format!("{n}") }
    #[inline(never)] pub fn shout(name: &str) -> String { name.to_uppercase() }
    pub async fn fetch(n: u64) -> u64 { n }
}
use helpers::*;

/// Every site of the expression must have this kind and label, and lie on the case's own line or
/// on the helper's line that is given.
macro_rules! cases {
    ($($(#[$about:meta])* $name:ident: $kind:ident, $label:literal, $work:expr $(, $helper:literal)?;)*) => {$(
        #[test]
        $(#[$about])*
        fn $name() {
            let (_, profile) = boxscore::profile(|| $work);
            let lines = [line_of(stringify!($name)) $(, HELPERS + $helper)?];
            check(&profile, Kind::$kind, $label, lines.last());
        }
    )*};
}

fn line_of(case: &str) -> u32 {
    include_str!("corpus.rs")
        .lines()
        .position(|line| line.trim_start().starts_with(&format!("{case}:")))
        .unwrap() as u32
        + 1
}

fn check(profile: &boxscore::Profile, kind: Kind, label: &str, line: Option<&u32>) {
    assert!(!profile.sites().is_empty());
    for site in profile.sites() {
        let origin = &site.origin;
        let stack: Vec<_> = profile
            .stack(site)
            .map(|frame| format!("{} {:?}", frame.function, frame.file))
            .take(14)
            .collect();
        if cfg!(debug_assertions) || option_env!("BOXSCORE_CORPUS_UNMERGED").is_some() {
            // Before Rust 1.95, no frame of `vec![a, b]` has the element's type.
            let is_old_list = stack.iter().any(|frame| frame.contains("exchange_malloc"));
            let label = match kind {
                Kind::Vec if is_old_list => "Vec<_>".into(),
                _ => label.to_owned(),
            };
            assert_eq!(
                (origin.kind, origin.label(), origin.line.as_ref()),
                (kind, label, line),
                "{stack:#?}"
            );
            assert!(origin.file.as_ref().unwrap().ends_with("tests/corpus.rs"));
        } else {
            assert_eq!(
                origin.type_name, None,
                "a build that may merge code must not claim a type"
            );
        }
    }
}

cases! {
    box_integer: Box, "Box<u32>", Box::new(any::<u32>());
    box_struct: Box, "Box<Colour>", Box::new(any::<Colour>());
    box_twin: Box, "Box<Shape>", Box::new(any::<Shape>());
    box_tuple: Box, "Box<(u8, Order)>", Box::new(any::<(u8, Order)>());
    box_array: Box, "Box<[u16; 4]>", Box::new(any::<[u16; 4]>());
    box_uninit_array: Box, "Box<[u16; 4]>", Box::<[u16; 4]>::new_uninit();
    box_generic: Box, "Box<Option<Vec<Order>>>", Box::new(any::<Option<Vec<Order>>>());
    box_string: Box, "Box<String>", Box::new(String::new());
    box_default: Box, "Box<Order>", Box::<Order>::default();
    box_from: Box, "Box<Invoice>", Box::<Invoice>::from(any::<Invoice>());
    box_slice: Box, "Box<[Order]>", Box::<[Order]>::from(&any::<[Order; 2]>()[..]);
    box_str: Box, "Box<str>", Box::<str>::from(hide("text"));
    box_bytes: Box, "Box<[u8]>", Box::<[u8]>::from(hide(&b"bytes"[..]));
    box_path: Box, "Box<Path>", Box::<Path>::from(hide(Path::new("a/b")));
    box_c_str: Box, "Box<CStr>", Box::<CStr>::from(hide(c"text"));
    erased_colour: Box, "Box<Colour>", erase(any::<Colour>()), 4;
    erased_shape: Box, "Box<Shape>", erase(any::<Shape>()), 4;
    wrapped_colour: Box, "Box<Colour>", wrap(any::<Colour>()), 5;
    wrapped_shape: Box, "Box<Shape>", wrap(any::<Shape>()), 5;
    sibling_colour: Box, "Box<Colour>", box_colour(any()), 6;
    sibling_shape: Box, "Box<Shape>", box_shape(any()), 7;
    arm_colour: Box, "Box<Colour>", arms(hide(true)), 9;
    arm_shape: Box, "Box<Shape>", arms(hide(false)), 10;
    closure: BoxedClosure, "Box<closure in corpus::closure>", { let n = any::<u64>(); Box::new(move || n) };
    async_block: BoxedFuture, "Box<async block in corpus::async_block>", { let n = any::<u64>(); Box::pin(async move { n }) };
    async_fn: BoxedFuture, "Box<async fn helpers::fetch>", Box::pin(fetch(any()));
    rc: Rc, "Rc<Order>", Rc::new(any::<Order>());
    rc_twin: Rc, "Rc<Invoice>", Rc::new(any::<Invoice>());
    rc_str: Rc, "Rc<str>", Rc::<str>::from(hide("text"));
    arc: Rc, "Arc<Order>", Arc::new(any::<Order>());
    arc_slice: Rc, "Arc<[Order]>", Arc::<[Order]>::from(&any::<[Order; 2]>()[..]);
    arc_bytes: Rc, "Arc<[u8]>", Arc::<[u8]>::from(&any::<[u8; 2]>()[..]);
    arc_str: Rc, "Arc<str>", Arc::<str>::from(hide("text"));
    arc_path: Rc, "Arc<Path>", Arc::<Path>::from(hide(Path::new("a/b")));
    arc_default: Rc, "Arc<Order>", Arc::<Order>::default();
    rc_cyclic: Rc, "Rc<Order>", Rc::new_cyclic(|_| any::<Order>());
    vec_capacity: Vec, "Vec<Order>", Vec::<Order>::with_capacity(hide(4));
    vec_list: Vec, "Vec<Invoice>", vec![any::<Invoice>(), any()];
    vec_repeat: Vec, "Vec<Order>", vec![any::<Order>(); hide(3)];
    vec_zeroes: Vec, "Vec<u8>", vec![0u8; hide(100)];
    vec_collect: Vec, "Vec<Order>", (0..hide(3)).map(Order).collect::<Vec<_>>();
    vec_copy: Vec, "Vec<u8>", hide(&b"bytes"[..]).to_vec();
    vec_push: Vec, "Vec<Order>", { let mut list = Vec::new(); hide(&mut list).push(any::<Order>()); list };
    vec_push_twin: Vec, "Vec<Invoice>", { let mut list = Vec::new(); hide(&mut list).push(any::<Invoice>()); list };
    vec_extend: Vec, "Vec<u8>", { let mut list = Vec::<u8>::new(); hide(&mut list).extend_from_slice(b"abc"); list };
    deque: Vec, "VecDeque<Order>", { let mut queue = VecDeque::new(); hide(&mut queue).push_back(any::<Order>()); queue };
    deque_collect: Vec, "VecDeque<Order>", (0..hide(3)).map(Order).collect::<VecDeque<_>>();
    heap: Vec, "BinaryHeap<Order>", { let mut heap = BinaryHeap::new(); hide(&mut heap).push(any::<Order>()); heap };
    string_from: String, "String", String::from(hide("text"));
    string_owned: String, "String", hide("text").to_owned();
    string_number: String, "String", any::<u64>().to_string();
    string_push: String, "String", { let mut text = String::new(); hide(&mut text).push('a'); text };
    string_repeat: String, "String", hide("ab").repeat(3);
    string_replace: String, "String", hide("a-b").replace('-', "+");
    string_cow: String, "String", std::borrow::Cow::Borrowed(hide("text")).into_owned();
    string_upper: String, "String", hide("text").to_uppercase();
    string_join: String, "String", hide(["a", "b"]).join(", ");
    string_collect: String, "String", hide("text").chars().rev().collect::<String>();
    format: Format, "String", format!("{} and {}", any::<u8>(), hide("a long enough text to grow"));
    format_last_call: Format, "String", last_call(any()), 12;
    #[cfg_attr(all(target_env = "msvc", not(debug_assertions)), ignore = "tail calls are not traced in a PDB")]
    upper_last_call: String, "String", shout(hide("text")), 13;
    path: String, "PathBuf", PathBuf::from(hide("a/b"));
    os_string: String, "OsString", OsString::from(hide("a/b"));
    path_owned: String, "PathBuf", hide(Path::new("a/b")).to_owned();
    c_string: String, "CString", CString::new(hide("text"));
    map: HashTable, "HashMap<Order, u8>", { let mut map = HashMap::new(); map.insert(any::<Order>(), 1u8); map };
    map_twin: HashTable, "HashMap<Invoice, u8>", { let mut map = HashMap::new(); map.insert(any::<Invoice>(), 1u8); map };
    map_capacity: HashTable, "HashMap<u8, Shape>", HashMap::<u8, Shape>::with_capacity(hide(9));
    map_entry: HashTable, "HashMap<u16, u16>", { let mut map = HashMap::new(); map.entry(any::<u16>()).or_insert(1u16); map };
    set: HashTable, "HashSet<Order>", (0..hide(40)).map(Order).filter(|_| hide(true)).collect::<HashSet<_>>();
    btree: BTree, "BTreeMap<Order, u8>", { let mut map = BTreeMap::new(); for n in 0..hide(40) { map.insert(Order(n), 1u8); } map };
    btree_set: BTree, "BTreeSet<Invoice>", { let mut set = BTreeSet::new(); set.insert(any::<Invoice>()); set };
}

/// Checks work that is written on the line of the call.
macro_rules! here {
    ($kind:ident, $label:expr, $work:expr) => {
        let (_, profile) = boxscore::profile(|| $work);
        check(&profile, Kind::$kind, $label, Some(&line!()));
    };
}

#[test]
fn growth_and_clones_of_existing_values() {
    let (mut list, text, boxed) = (
        vec![Order(1)],
        String::from("text"),
        Box::new(any::<Shape>()),
    );
    let table = HashMap::from([(1u8, any::<Colour>())]);
    here!(VecGrowth, "Vec<Order>", hide(&mut list).push(Order(2)));
    here!(Vec, "Vec<Order>", hide(&list).clone());
    here!(String, "String", hide(&text).clone());
    here!(Box, "Box<Shape>", hide(&boxed).clone());
    here!(HashTable, "HashMap<u8, Colour>", hide(&table).clone());
    let (name, order, mut shared) = (
        Box::<str>::from("text"),
        Box::<[Order]>::from([Order(1)]),
        Rc::new(Order(1)),
    );
    let _other = Rc::clone(&shared);
    here!(Box, "Box<str>", hide(&name).clone());
    here!(Box, "Box<[Order]>", hide(&order).clone());
    here!(Rc, "Rc<Order>", Rc::make_mut(&mut shared).0);
}

/// Cloning a container clones what it holds, and neither may take the other's type.
#[cfg(debug_assertions)]
#[test]
fn nested_clones() {
    fn labels(value: impl Clone) -> Vec<String> {
        let (_clone, profile) = boxscore::profile(|| value.clone());
        Vec::from_iter(
            profile
                .sites()
                .iter()
                .map(|site| site.origin.label())
                .collect::<BTreeSet<_>>(),
        )
    }
    let bytes = || vec![1u8];
    assert_eq!(labels(Box::new(bytes())), ["Box<Vec<u8>>", "Vec<u8>"]);
    assert_eq!(
        labels(Box::<[_]>::from([bytes()])),
        ["Box<[Vec<u8>]>", "Vec<u8>"]
    );
    assert_eq!(
        labels(Box::new(Box::<[u8]>::from([1]))),
        ["Box<Box<[u8]>>", "Box<[u8]>"]
    );
    assert_eq!(
        labels(BinaryHeap::from([bytes()])),
        ["BinaryHeap<Vec<u8>>", "Vec<u8>"]
    );
    assert_eq!(
        labels(VecDeque::from([bytes()])),
        ["Vec<u8>", "VecDeque<Vec<u8>>"]
    );
    assert_eq!(labels(vec![String::from("a")]), ["String", "Vec<String>"]);
    assert_eq!(
        labels(BTreeMap::from([(1u8, bytes())])),
        ["BTreeMap<u8, Vec<u8>>", "Vec<u8>"]
    );
    assert_eq!(
        labels(HashMap::from([(1u8, HashSet::from([2u16]))])),
        ["HashMap<u8, HashSet<u16>>", "HashSet<u16>"]
    );
}

//! Allocations whose types are known. `cargo boxscore` also compiles this file by itself.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::hint::black_box as hide;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Allocates in each way that the classifier knows. Stacks are read only as far out as this name.
#[inline(never)]
pub fn boxscore_scenario_starts_here() {
    boxes();
    counted();
    lists();
    text();
    maps();
}

fn boxes() {
    let number = hide(1_u8);
    hide(Box::new(hide(1_u16)));
    hide(Box::new(hide(Vec::<i16>::new())));
    hide(Box::<[u16]>::from(hide(&[1_u16][..])));
    hide(Box::<[u8]>::from(hide(&b"bytes"[..])));
    hide(Box::<str>::from(hide("text")));
    hide(Box::<Path>::from(hide(Path::new("a"))));
    hide(Box::<OsStr>::from(hide(OsStr::new("a"))));
    hide(Box::<CStr>::from(hide(c"text")));
    drop(hide(Box::new(move || number)));
    drop(hide(Box::pin(async move { number })));
}

fn counted() {
    hide(Rc::new(hide(1_u32)));
    hide(Rc::new_cyclic(|_| hide(1_i32)));
    let mut shared = Rc::new(hide(1_i8));
    let _other = hide(Rc::clone(&shared));
    hide(Rc::make_mut(hide(&mut shared)));
    hide(Rc::<str>::from(hide("text")));
    hide(Arc::new(hide(1_u64)));
    hide(Arc::<i64>::default());
    hide(Arc::<[u64]>::from(hide(&[1_u64][..])));
    hide(Arc::<str>::from(hide("text")));
}

fn lists() {
    hide(Vec::<i8>::with_capacity(hide(4)));
    hide(hide(&b"bytes"[..]).to_vec());
    hide(vec![hide(1_i16), 2]);
    hide(vec![hide(1_u16); hide(3)]);
    let mut list = hide(Vec::<u32>::with_capacity(1));
    list.push(1);
    hide(&mut list).push(2);
    let triples = hide(vec![[1_u8; 3]; hide(1)]).into_iter();
    hide(Vec::from_iter(triples.map(|[a, b, _]| [a, b])));
    hide(&mut VecDeque::new()).push_back(1_u64);
    hide(VecDeque::from_iter(0..hide(3_i32)));
    hide(&mut BinaryHeap::new()).push(1_i64);
}

fn text() {
    hide(String::from(hide("text")));
    hide(hide("text").to_owned());
    hide(hide("text").to_uppercase());
    hide(hide(["a", "b"]).join(","));
    hide(std::borrow::Cow::Borrowed(hide("text")).into_owned());
    hide(&mut String::new()).push('a');
    hide(format!("{}{}", hide(1), hide(2)));
    hide(PathBuf::from(hide("a")));
    hide(hide(Path::new("a")).to_owned());
    hide(OsString::from(hide("a")));
    drop(hide(CString::new(hide("text"))));
}

fn maps() {
    hide(&mut HashMap::new()).insert(1_u8, 1_u16);
    hide(&mut HashSet::new()).insert(1_u32);
    hide(&mut BTreeMap::new()).insert(1_u8, 1_u16);
    hide(&mut BTreeSet::new()).insert(1_u32);
}

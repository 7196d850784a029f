//! Checks that allocations get the right kind and type with a given build of the standard library.
//!
//! Types are inferred from the names of std's private files and functions, which any release may
//! rename. So this check, the probe, classifies a set of allocations whose types are known. Other
//! types are reported as certain only if all of these come out right.

mod known_allocations;

use boxscore_format::{Kind, Site};

use crate::sites::Resolved;

pub use known_allocations::boxscore_scenario_starts_here as allocate;

/// The source of a program that calls [`allocate`].
pub const PROGRAM: &str = concat!(
    "mod known_allocations {",
    include_str!("known_allocations.rs"),
    "} fn main() { known_allocations::boxscore_scenario_starts_here() }"
);

/// Each kind and type that must be found, and how many times. A `*` stands for the rest of a name.
const EXPECTED: [(Kind, &str, u64); 38] = [
    (Kind::Box, "u16", 1),
    (Kind::Box, "Vec<i16>", 1),
    (Kind::Box, "[u16]", 1),
    (Kind::Box, "[u8]", 1),
    (Kind::Box, "str", 1),
    (Kind::Box, "Path", 1),
    (Kind::Box, "OsStr", 1),
    (Kind::Box, "CStr", 1),
    (Kind::BoxedClosure, "closure in *", 1),
    (Kind::BoxedFuture, "*", 1),
    (Kind::Rc, "Rc<u32>", 1),
    (Kind::Rc, "Rc<i32>", 1),
    (Kind::Rc, "Rc<i8>", 2),
    (Kind::Rc, "Rc<str>", 1),
    (Kind::Rc, "Arc<u64>", 1),
    (Kind::Rc, "Arc<i64>", 1),
    (Kind::Rc, "Arc<[u64]>", 1),
    (Kind::Rc, "Arc<str>", 1),
    (Kind::Vec, "Vec<i8>", 1),
    (Kind::Vec, "Vec<u8>", 1),
    (Kind::Vec, "Vec<u16>", 1),
    (Kind::Vec, "Vec<u32>", 1),
    (Kind::VecGrowth, "Vec<u32>", 1),
    (Kind::Vec, "Vec<[u8; 3]>", 1),
    (Kind::Vec, "Vec<[u8; 2]>", 1),
    (Kind::Vec, "Vec<*", 1),
    (Kind::Vec, "VecDeque<u64>", 1),
    (Kind::Vec, "VecDeque<i32>", 1),
    (Kind::Vec, "BinaryHeap<i64>", 1),
    (Kind::String, "String", 6),
    (Kind::Format, "String", 1),
    (Kind::String, "PathBuf", 2),
    (Kind::String, "OsString", 1),
    (Kind::String, "CString", 1),
    (Kind::HashTable, "HashMap<u8, u16>", 1),
    (Kind::HashTable, "HashSet<u32>", 1),
    (Kind::BTree, "BTreeMap<u8, u16>", 1),
    (Kind::BTree, "BTreeSet<u32>", 1),
];

/// Checks the sites of a run of [`allocate`]. The error says what was read wrongly.
pub fn check(resolved: &Resolved) -> Result<(), String> {
    let is_of_probe = |site: &&Site| {
        let mut frames = site.stack.iter().map(|&id| &resolved.frames[id as usize]);
        frames.any(|frame| !frame.is_std() && frame.file.is_some())
    };
    let mut unseen = EXPECTED;
    let sites = resolved.recordings.iter().flat_map(|named| &named.sites);
    for site in sites.filter(is_of_probe) {
        let origin = &site.origin;
        let name = origin.best_type().unwrap_or_default();
        let fits = |(kind, pattern, count): &&mut (Kind, &str, u64)| {
            let is_named = match pattern.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == *pattern,
            };
            *kind == origin.kind && is_named && *count >= site.allocs
        };
        match unseen.iter_mut().find(fits) {
            Some((_, _, count)) => *count -= site.allocs,
            None => return Err(format!("it has no {origin}")),
        }
    }
    match unseen.iter().find(|(_, _, count)| *count > 0) {
        Some((kind, name, _)) => Err(format!("its {} of {name} was not seen", kind.name())),
        None => Ok(()),
    }
}

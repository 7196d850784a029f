//! Finds the crate that a stack frame's code belongs to.
//!
//! A function's path can name the wrong crate: serde's `impl` for `Vec` has the path
//! `alloc::vec::Vec::deserialize`.

use std::collections::BTreeMap;

use boxscore_format::Frame;
use boxscore_format::results::Results;
use rustc_hash::FxHashMap;

/// The crate of each file that is not std's.
pub(super) struct Crates<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Crates<'a> {
    /// Assigns a crate to each source file. A dependency's file gets the name in its folder, such
    /// as `serde-1.0.228`. Any other file gets the crate that most of its functions' paths start
    /// with.
    pub(super) fn of(results: &'a Results) -> Crates<'a> {
        let mut votes = FxHashMap::<&str, BTreeMap<&str, usize>>::default();
        let frames = results.scenarios.iter().flat_map(|one| &one.frames);
        for frame in frames.filter(|frame| !frame.is_std()) {
            let Some(file) = frame.file.as_deref() else {
                continue;
            };
            // A folder with no version in its name, such as `src`, may not be named for a package.
            let package = frame
                .dependency()
                .filter(|name| file[name.len()..].starts_with('-'));
            if let Some(name) = package.or_else(|| first_segment(frame)) {
                *votes.entry(file).or_default().entry(name).or_default() += 1;
            }
        }
        let winner = |(file, names): (_, BTreeMap<_, _>)| {
            let (name, _) = names.into_iter().max_by_key(|&(_, votes)| votes)?;
            Some((file, name))
        };
        Crates(votes.into_iter().filter_map(winner).collect())
    }

    /// The crate of the innermost frame outside std, or `std` if there are only std's frames. The
    /// name may be a package's, with `-` for the crate's `_`.
    pub(super) fn behind(&self, stack: impl Iterator<Item = &'a Frame>) -> &'a str {
        let mut name = "unknown";
        for frame in stack {
            if frame.is_std() {
                name = "std";
                continue;
            }
            return match frame.file.as_deref() {
                Some(file) => self.0.get(file).copied().unwrap_or(file),
                None => first_segment(frame).unwrap_or("unknown"),
            };
        }
        name
    }
}

/// The crate that a function's path starts with, unless that is std. Code outside std has such a
/// path when it implements a trait for one of std's types.
fn first_segment(frame: &Frame) -> Option<&str> {
    let (name, _) = frame.function.split_once("::")?;
    let is_crate = name.chars().all(|it| it.is_alphanumeric() || it == '_');
    (is_crate && !["std", "core", "alloc"].contains(&name)).then_some(name)
}

//! Says what a change touched, and how to put one version's tests beside the other's code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::sources::{Read, Role, Sources};
use crate::{manifest, splice};

/// One version of a workspace.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// Which of its files are the product's (the code that ships), and which are the tests'.
    pub sources: &'a Sources,
    /// Tells whether this version has a file at a path.
    pub has: &'a dyn Fn(&Path) -> bool,
    /// Reads a file of this version.
    pub read: Read<'a>,
}

/// Which kinds of code or data differ between two versions. In Rust modules, changes to comments
/// and formatting do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    /// Whether the product (the code that ships), its data, or how it is built differs.
    pub product: bool,
    /// Whether a test, a test's helper, or their data differs.
    pub tests: bool,
}

/// One edit to a version's files, towards giving it the tests of another version.
#[derive(Debug, PartialEq, Eq)]
pub enum Edit {
    /// The file gets this text.
    Write(PathBuf, String),
    /// Copies a file from the version that supplies the tests. The first path is the destination,
    /// and the second is the source in that version. If the source does not exist, the destination
    /// is removed.
    Take(PathBuf, PathBuf),
}

/// What a change touched. `differing` are the files that only one side has, or whose bytes differ.
pub fn touched(sides: [Side<'_>; 2], differing: &BTreeSet<PathBuf>) -> Touched {
    let mut touched = Touched::default();
    for path in differing {
        let is_tests = is_for_tests(sides, [path, path]);
        let [product, tests] = match sides.map(|side| side.sources.modules.get(path)) {
            [Some((old_role, old)), Some((new_role, new))] if old_role == new_role => [
                old.of_product.hash() != new.of_product.hash(),
                old.of_tests.hash() != new.of_tests.hash(),
            ],
            scans => {
                let mut scans = scans.iter().flatten();
                [true, scans.any(|(_, scan)| !scan.tests.is_empty())]
            }
        };
        touched.product |= product && !is_tests;
        touched.tests |= tests || (product && is_tests);
    }
    touched
}

/// Whether a file belongs to the tests in each version that has it. `paths` has the file's path in
/// each of the two `sides`.
fn is_for_tests(sides: [Side<'_>; 2], paths: [&Path; 2]) -> bool {
    let mut having = sides
        .into_iter()
        .zip(paths)
        .filter(|(side, path)| (side.has)(path))
        .peekable();
    having.peek().is_some() && having.all(|(side, path)| side.sources.role_of(path) == Role::Test)
}

/// The edits that replace the tests of the version `code` with those of the version `tests`,
/// including their helpers, data and dependencies. Every line of the product keeps its number.
pub fn blend(code: Side<'_>, tests: Side<'_>, differing: &BTreeSet<PathBuf>) -> Vec<Edit> {
    let mut pairs = BTreeSet::new();
    for path in differing {
        if (code.has)(path) {
            pairs.extend(twin(path, code, tests).map(|there| (path.clone(), there)));
        }
        if (tests.has)(path) {
            pairs.extend(twin(path, tests, code).map(|here| (here, path.clone())));
        }
    }
    let edit = |(here, there): (PathBuf, PathBuf)| {
        if is_for_tests([code, tests], [&here, &there]) {
            return Some(Edit::Take(here, there));
        }
        let text = (code.read)(&here)?;
        let blended = if here.ends_with("Cargo.toml") {
            manifest::with_tests_of(&(tests.read)(&there)?, &text)?
        } else {
            let (_, own) = code.sources.modules.get(&here)?;
            let names = [there.clone(), other_name_of_module(&there)];
            let scanned =
                |path: &PathBuf| Some((&*tests.sources.modules.get(path)?.1, (tests.read)(path)?));
            let other = names.iter().find_map(scanned);
            let other = other.as_ref().map(|(scan, text)| (*scan, &**text));
            splice::with_tests_of(other, (own, &text))
        };
        (blended != text).then_some(Edit::Write(here, blended))
    };
    pairs.into_iter().filter_map(edit).collect()
}

/// The path in version `to` of the file at `path` in version `from`. Its package may have moved.
/// `None` if `to` lacks the package, and so has no place for its tests.
fn twin(path: &Path, from: Side<'_>, to: Side<'_>) -> Option<PathBuf> {
    let Some(own) = from.sources.package_of(path) else {
        return Some(path.into());
    };
    let packages = || to.sources.packages.iter();
    let other = packages().find(|other| other.name == own.name);
    let other = other.or_else(|| packages().find(|other| other.folder == own.folder))?;
    Some(other.folder.join(path.strip_prefix(&own.folder).ok()?))
}

/// `a/mod.rs` for `a.rs`, and the other way round.
fn other_name_of_module(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.ends_with("mod.rs")) {
        Some(folder) => folder.with_extension("rs"),
        None => path.with_extension("").join("mod.rs"),
    }
}

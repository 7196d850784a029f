//! Puts the old tests beside the new code.
//!
//! The compiler says which files are the product's: those that it reads without `cfg(test)`.
//! Any other file that it reads is test code. What it does not read may be a build script's input
//! or a test's data, so that is new while the code is built, and old while the tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::splice;
use crate::cargo::{BuildFailure, Sources};
use boxscore_replica::{Replica, Tree};

/// How the working tree's tests differ from a commit's.
pub(super) struct EarlierTests {
    /// What to write over the working tree's files.
    edits: BTreeMap<PathBuf, Vec<u8>>,
    product: BTreeSet<PathBuf>,
    /// Anything but test code differs.
    pub may_differ_in_product: bool,
}

impl EarlierTests {
    /// `sources` are the working tree's.
    pub fn find(copy: &Replica, earlier: &Tree, sources: Sources) -> Result<EarlierTests> {
        let later = copy.working_tree();
        let of_user = |paths: BTreeSet<PathBuf>| {
            paths
                .iter()
                .filter_map(|path| copy.original_of(path))
                .collect()
        };
        let sources = Sources {
            product: of_user(sources.product),
            tests: of_user(sources.tests),
        };
        let text = |path| anyhow::Ok(String::from_utf8(later.read(path)?.into())?);
        let new_texts = BTreeMap::from_iter(sources.product.iter().map(|path| (path, text(path))));

        let mut edits = BTreeMap::new();
        let mut deleted = Vec::new();
        let mut may_differ_in_product = false;
        for path in later.differences(earlier) {
            let old = earlier.read(&path).ok().map(Vec::from);
            if let Some(new) = new_texts.get(&path) {
                let old = old.and_then(|old| String::from_utf8(old).ok());
                let both = old
                    .as_deref()
                    .zip(new.as_deref().ok())
                    .filter(|_| is_rust(&path));
                let products = both
                    .and_then(|(old, new)| splice::product_of(old).zip(splice::product_of(new)));
                may_differ_in_product |= products.is_none_or(|(old, new)| old != new);
                let spliced = both.and_then(|(old, new)| {
                    splice::with_tests_of(old, new).filter(|text| text != new)
                });
                edits.extend(spliced.map(|text| (path, text.into_bytes())));
            } else if sources.tests.contains(&path) {
                edits.extend(old.map(|old| (path, old)));
            } else {
                may_differ_in_product = true;
                deleted.extend(old.filter(|_| !later.has(&path)).map(|old| (path, old)));
            }
        }
        // An old test may name a module or include a file that has since gone.
        let folders = BTreeSet::from_iter(
            edits
                .keys()
                .filter_map(|path| path.parent().map(PathBuf::from)),
        );
        deleted.retain(|(path, _)| {
            let has_moved = later.has(&path.with_extension("").join("mod.rs"))
                || (path.ends_with("mod.rs")
                    && path
                        .parent()
                        .is_some_and(|folder| later.has(&folder.with_extension("rs"))));
            !has_moved && folders.iter().any(|folder| path.starts_with(folder))
        });
        edits.extend(deleted);
        Ok(EarlierTests {
            edits,
            product: sources.product,
            may_differ_in_product,
        })
    }

    /// Whether any test code differs.
    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Writes them into the working tree's files.
    pub fn write(&self, tree: &mut Tree) {
        for (path, bytes) in &self.edits {
            tree.write(path, bytes.clone());
        }
    }

    /// Takes out of the copy the test code that does not compile with the new code, so that the
    /// rest can be judged. Returns whether there was any.
    pub fn drop_what_fails(
        &self,
        failure: &BuildFailure,
        copy: &Replica,
        tree: &mut Tree,
    ) -> Result<bool> {
        let mut has_dropped = false;
        for (place, offsets) in &failure.errors {
            let Some(path) = &copy.original_of(place).filter(|path| tree.has(path)) else {
                continue;
            };
            let text = String::from_utf8(tree.read(path)?.into())?;
            let left = splice::without_items_at(&text, offsets, self.product.contains(path));
            if let Some(left) = left.filter(|left| *left != text) {
                tree.write(path, left.into());
                has_dropped = true;
            }
        }
        Ok(has_dropped)
    }
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

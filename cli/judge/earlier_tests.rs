//! Puts the old tests beside the new code.
//!
//! The compiler says which files are the product's: those that it reads without `cfg(test)`.
//! Any other file that it reads is test code. What it does not read may be a build script's input
//! or a test's data, so that is new while the code is built, and old while the tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::splice;
use crate::cargo::{BuildFailure, Sources};
use crate::git::{Replica, Version};

/// How the working tree's tests differ from a commit's.
pub(super) struct EarlierTests {
    /// What to write over the working tree's files.
    edits: BTreeMap<PathBuf, Vec<u8>>,
    product: BTreeSet<PathBuf>,
    /// Anything but test code differs.
    pub may_differ_in_product: bool,
}

impl EarlierTests {
    /// `sources` are the working tree's. It leaves `copy` at the commit.
    pub fn find(copy: &Replica, commit: &str, sources: Sources) -> Result<EarlierTests> {
        copy.fill(Version::WorkingTree)?;
        let later = copy.contents()?;
        let new_texts = BTreeMap::from_iter(
            sources
                .product
                .iter()
                .map(|path| (path, fs::read_to_string(path))),
        );
        copy.fill(Version::Commit(commit))?;

        let mut edits = BTreeMap::new();
        let mut deleted = Vec::new();
        let mut may_differ_in_product = false;
        for path in later.differences(&copy.contents()?) {
            let old = fs::read(&path).ok();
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

    /// Writes them into a copy that holds the working tree.
    pub fn write(&self) -> Result<()> {
        for (path, bytes) in &self.edits {
            fs::create_dir_all(path.with_file_name(""))?;
            // It may be a link to a file outside the copy.
            _ = fs::remove_file(path);
            fs::write(path, bytes)?;
        }
        Ok(())
    }

    /// Takes out of the copy the test code that does not compile with the new code, so that the
    /// rest can be judged. Returns whether there was any.
    pub fn drop_what_fails(&self, failure: &BuildFailure, copy: &Replica) -> Result<bool> {
        let mut has_dropped = false;
        for (path, offsets) in failure.errors.iter().filter(|(path, _)| copy.holds(path)) {
            let text = fs::read_to_string(path)?;
            let left = splice::without_items_at(&text, offsets, self.product.contains(path));
            if let Some(left) = left.filter(|left| *left != text) {
                fs::write(path, left)?;
                has_dropped = true;
            }
        }
        Ok(has_dropped)
    }
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

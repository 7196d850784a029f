//! Which files the compiler reads for the product, and which only for its tests.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::compilation::{self, Compilation};
use super::executable::Executable;

pub struct Sources {
    pub product: BTreeSet<PathBuf>,
    /// Some are the product's too.
    pub tests: BTreeSet<PathBuf>,
}

impl Sources {
    /// `binaries` have just been built, from files that are still there.
    pub fn of(binaries: &[Executable]) -> Result<Sources> {
        let mut sources = Sources {
            product: BTreeSet::new(),
            tests: BTreeSet::new(),
        };
        let Some(first) = binaries.first() else {
            return Ok(sources);
        };
        let mut has_script = false;
        let workspace = &first.compilation()?.folder;
        for compilation in Compilation::all_in(&first.build.folder) {
            has_script |= compilation.is_build_script()
                && compilation.folder == *workspace
                && compilation.root_file().is_relative();
            if !compilation.is_for_tests() {
                // The file of an earlier build may have gone.
                sources
                    .product
                    .extend(read(&compilation).unwrap_or_default());
            }
        }
        for binary in binaries {
            let compilation = binary.compilation()?;
            sources.tests.extend(read(compilation)?);
        }
        if has_script {
            let workspace = real(workspace);
            let inputs = sources
                .tests
                .iter()
                .filter(|file| may_feed_script(file, &workspace));
            sources.product.extend(inputs.cloned());
        }
        let has_product =
            |binary: &&Executable| !binary.target.is_test() && !binary.target.is_bench();
        let parts: Vec<_> = binaries
            .par_iter()
            .filter(has_product)
            .map(without_tests)
            .collect::<Result<_>>()?;
        sources.product.extend(parts.into_iter().flatten());
        Ok(sources)
    }
}

/// A build script may read any data, unseen by the compiler. Only that in a folder of tests is
/// taken to be theirs alone.
fn may_feed_script(file: &Path, workspace: &Path) -> bool {
    let mut folders = file.strip_prefix(workspace).unwrap_or(file).iter();
    let is_for_tests = folders.any(|name| name == "tests" || name == "benches");
    !is_for_tests && file.extension().is_none_or(|end| end != "rs")
}

/// Cargo may have built a library or a program only with its unit tests.
fn without_tests(binary: &Executable) -> Result<Vec<PathBuf>> {
    let compilation = binary.compilation()?;
    let files = compilation.list_files(binary.rustc()?, false);
    let files =
        files.with_context(|| format!("rustc could not list the files of {}", binary.name()))?;
    Ok(placed(compilation, files))
}

fn read(compilation: &Compilation) -> Result<Vec<PathBuf>> {
    let files = compilation::files_in(&compilation.dependency_file())?;
    Ok(placed(compilation, files))
}

fn placed(compilation: &Compilation, files: Vec<PathBuf>) -> Vec<PathBuf> {
    Vec::from_iter(
        files
            .iter()
            .map(|file| real(&compilation.folder.join(file))),
    )
}

/// A module may be named through a link, or with dots.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        path.components()
            .filter(|part| *part != Component::CurDir)
            .collect()
    })
}

//! Which files the compiler reads for the product, and which only for its tests.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::compilation::Compilation;
use super::executable::Executable;
use super::wrapper;
use crate::scratch;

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
        for compilation in Compilation::all_in(&first.build.folder) {
            if !compilation.is_for_tests() {
                // The file of an earlier build may have gone.
                sources
                    .product
                    .extend(read(&compilation, &compilation.dependency_file()).unwrap_or_default());
            }
        }
        for binary in binaries {
            let compilation = binary.compilation()?;
            sources
                .tests
                .extend(read(compilation, &compilation.dependency_file())?);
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

/// Cargo may have built a library or a program only with its unit tests.
fn without_tests(binary: &Executable) -> Result<Vec<PathBuf>> {
    let compilation = binary.compilation()?;
    let folder = scratch::new_folder()?;
    let file = folder.path().join("files.d");
    let mut rustc = binary.tool(&compilation.compiler);
    wrapper::allow_unstable_flags(rustc.current_dir(&compilation.folder));
    rustc.args(compilation.options_without_tests());
    let output = rustc
        .arg(format!("--emit=dep-info={}", file.display()))
        .output()?;
    // It is written once macros are expanded, even if a name is then missing.
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        file.exists(),
        "rustc could not list the files of {}: {errors}",
        binary.name()
    );
    read(compilation, &file)
}

/// The file is a Makefile, in which each source has a line with no prerequisites.
fn read(compilation: &Compilation, file: &Path) -> Result<Vec<PathBuf>> {
    let text =
        std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let names = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.strip_suffix(':'));
    Ok(Vec::from_iter(names.map(|name| {
        real(&compilation.folder.join(name.replace("\\ ", " ")))
    })))
}

/// A module may be named through a link, or with dots.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        path.components()
            .filter(|part| *part != Component::CurDir)
            .collect()
    })
}

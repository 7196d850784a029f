//! Builds jemalloc's or mimalloc's crate so that the preloaded library hears of its calls.
//!
//! The compiler is given a copy of the crate, with `GlobalAlloc` implemented anew
//! around the crate's own methods. Wrapping the C functions would not be exact:
//! each version calls different ones, and some take a rounded size.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use boxscore_preload::SHIM;

/// Each crate, and the allocator in it.
const ALLOCATORS: [(&str, &str); 3] = [
    ("jemallocator", "Jemalloc"),
    ("tikv_jemallocator", "Jemalloc"),
    ("mimalloc", "MiMalloc"),
];

const METHODS: [&str; 4] = ["alloc", "alloc_zeroed", "realloc", "dealloc"];

/// If the compiler's command line, `words`, is for such a crate, points it at the copy.
pub(super) fn apply(words: &mut [OsString]) -> io::Result<()> {
    let value_of = |flag: &str| {
        let pair = words.windows(2).find(|pair| pair[0] == flag)?;
        pair[1].to_str()
    };
    let known = ALLOCATORS
        .iter()
        .find(|(name, _)| value_of("--crate-name") == Some(name));
    let root_at = words
        .iter()
        .position(|word| Path::new(word).ends_with("src/lib.rs"));
    let (Some((name, allocator)), Some(root_at), Some(out), true) =
        (known, root_at, value_of("--out-dir"), cfg!(preloads))
    else {
        return Ok(());
    };
    let root = env::current_dir()?.join(&words[root_at]);
    // A version that is written otherwise is left alone. A program that uses it is then refused.
    let Some(source) = with_shim(&fs::read_to_string(&root)?, allocator) else {
        return Ok(());
    };
    let version = env::var("CARGO_PKG_VERSION").unwrap_or_default();
    let copy = Path::new(out).join(format!("boxscore-shim/{name}-{version}"));
    let package = root.ancestors().nth(2).expect("it ends in src/lib.rs");
    copy_files(package, &copy, false)?;
    copy_files(&package.join("src"), &copy.join("src"), true)?;
    let new_root = copy.join("src/lib.rs");
    fs::write(&new_root, source)?;
    words[root_at] = new_root.into();
    Ok(())
}

fn with_shim(source: &str, allocator: &str) -> Option<String> {
    let header = format!("unsafe impl GlobalAlloc for {allocator} {{");
    let (before, after) = source.split_once(&header)?;
    let (body, _) = after.split_once("\n}")?;
    let has = |method: &&str| body.contains(&format!("unsafe fn {method}("));
    if !METHODS.iter().all(has) {
        return None;
    }
    let shim = SHIM.replace("super::ALLOCATOR", &format!("super::{allocator}"));
    Some(format!("{before}impl {allocator} {{{after}{shim}"))
}

fn copy_files(from: &Path, to: &Path, with_folders: bool) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, copy) = (entry.path(), to.join(entry.file_name()));
        if path.is_file() {
            // `fs::copy` would keep a file read-only, and a second build could not replace it.
            fs::write(copy, fs::read(path)?)?;
        } else if with_folders {
            copy_files(&path, &copy, true)?;
        }
    }
    Ok(())
}

//! Links a program's static jemalloc or mimalloc so that the preloaded library hears of its calls.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use boxscore_preload::SHIM;

/// Cargo names the build folder of each native library to the final link.
const NATIVE_LIBRARIES: [&str; 2] = ["jemalloc-sys-", "libmimalloc-sys-"];

/// The flags to add to the compiler's command line, `words`. It makes the object that they name.
pub(super) fn flags(words: &[OsString]) -> io::Result<Vec<String>> {
    let words: Vec<&str> = words.iter().filter_map(|word| word.to_str()).collect();
    let value_of = |flag: &str| {
        words
            .windows(2)
            .find(|pair| pair[0] == flag)
            .map(|pair| pair[1])
    };
    let links_program =
        words.contains(&"--test") || value_of("--crate-type").is_none_or(|kind| kind == "bin");
    let is_allocator = |word: &&str| {
        word.starts_with("native=") && NATIVE_LIBRARIES.iter().any(|name| word.contains(name))
    };
    if !cfg!(preloads) || !links_program || !words.iter().any(is_allocator) {
        return Ok(Vec::new());
    }
    let (Some(folder), Some(name)) = (value_of("--out-dir"), value_of("--crate-name")) else {
        return Ok(Vec::new());
    };
    let unique = words
        .iter()
        .find_map(|word| word.strip_prefix("extra-filename="))
        .unwrap_or_default();
    let source = Path::new(folder).join(format!("boxscore_shim_{name}{unique}.rs"));
    let object = source.with_extension("o");
    std::fs::write(&source, SHIM)?;

    // The compiler is the last word before the first flag, after any wrappers.
    let compiler = words
        .iter()
        .take_while(|word| !word.starts_with('-'))
        .last()
        .ok_or(io::ErrorKind::InvalidInput)?;
    let mut rustc = Command::new(compiler);
    rustc.args([
        "--edition=2024",
        "--crate-type=lib",
        "--crate-name=boxscore_shim",
        "--emit=obj",
        "-Copt-level=2",
    ]);
    rustc.args([
        "-Cpanic=abort",
        "-Cforce-unwind-tables=yes",
        "-Cllvm-args=-opt-disable=mergefunc",
    ]);
    rustc.args(value_of("--target").map(|target| format!("--target={target}")));
    if !rustc
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .status()?
        .success()
    {
        return Err(io::Error::other(
            "boxscore's shim for a static allocator failed to build",
        ));
    }
    let mut flags = vec![format!("-Clink-arg={}", object.display())];
    flags.extend(wrapped_functions().map(|function| format!("-Clink-arg=-Wl,--wrap={function}")));
    Ok(flags)
}

fn wrapped_functions() -> impl Iterator<Item = &'static str> {
    SHIM.lines().filter_map(|line| {
        let (kind, rest) = line.split_once("!(")?;
        let (function, _) = rest.split_once('(')?;
        matches!(kind, "allocates" | "resizes" | "frees").then_some(function)
    })
}

//! The rustc flags that boxscore adds in its own build, so that it can name types and lines.

use std::ffi::OsString;

pub(super) const FOR_TYPES: [&str; 9] = [
    "--cfg=boxscore_unmerged",
    "-Cstrip=none",
    "-Cdebuginfo=limited",
    // Code from a macro gets the line of the macro's call.
    "-Ccollapse-macro-debuginfo=yes",
    // Without this, identical functions would be merged into one.
    "-Zmerge-functions=disabled",
    // Each call then names its callee, which shows where a tail call has removed a frame.
    "-Zplt=yes",
    // Without these three, branches that allocate the same size would share one call.
    "-Cllvm-args=-enable-tail-merge=false",
    "-Cllvm-args=-simplifycfg-hoist-common=false",
    "-Cllvm-args=-simplifycfg-sink-common=false",
];

/// The flags that add each type's fields, variants and defining lines to the debug information.
pub(super) const FOR_LAYOUTS: [&str; 2] = ["-Cdebuginfo=2", "-Zdebug-info-type-line-numbers"];

/// The flags for line coverage. They give each basic block a boolean that says whether it has run,
/// and add a table of the blocks' addresses.
pub(super) const FOR_COVERAGE: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=2",
    "-Cllvm-args=-sanitizer-coverage-inline-bool-flag",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
];

/// Whether line coverage works on `target`. Only on Linux does the executable itself hold the line
/// tables that turn basic blocks into lines.
pub(super) fn has_coverage(target: &str) -> bool {
    target.contains("-linux-")
}

/// The flags to add for `target`. `words` are the arguments that cargo gave rustc.
pub(super) fn for_target(target: &str, words: &[OsString]) -> Vec<&'static str> {
    let has = |part: &str| {
        words
            .iter()
            .any(|word| word.to_string_lossy().contains(part))
    };
    let mut flags = FOR_TYPES.to_vec();
    // Linkers can merge identical functions too, so that is turned off for each kind of linker.
    if target.contains("-apple-") {
        flags.push("-Csplit-debuginfo=unpacked");
        // lld merges no functions unless it is asked to, so it needs no flag. This flag could even
        // break the link, since rustc may call lld directly, and only a C compiler understands
        // `-Wl`.
        let is_lld = has("linker=rust-lld") || has("ld64.lld") || has("/rust-lld");
        flags.extend((!is_lld).then_some("-Clink-arg=-Wl,-no_deduplicate"));
    } else if target.ends_with("-msvc") {
        // With MSVC, only full debug information has the signatures of inlined functions, which
        // boxscore needs in order to name types.
        flags.extend(["-Clink-arg=/OPT:NOICF", "-Cdebuginfo=2"]);
        // A PDB has no columns. Two calls on one line that rustc itself inlines would both get the
        // first one's name and types, so inlining is left to LLVM.
        flags.push("-Zinline-mir=no");
    } else {
        flags.push("-Csplit-debuginfo=off");
        flags.extend(has("--icf").then_some("-Clink-arg=-Wl,--icf=none"));
    }
    // Cargo links a proc-macro's unit tests to std dynamically. A dynamic std has its own allocator
    // and would bypass the recorder, so std is linked statically here.
    if has("prefer-dynamic") && words.iter().any(|word| word == "proc_macro") {
        flags.push("-Cprefer-dynamic=no");
    }
    flags
}

#[cfg(test)]
mod tests {
    #[test]
    fn linker_flags_are_those_of_the_target() {
        let of = |target| {
            let mut flags = super::for_target(target, &[]);
            flags.retain(|flag| flag.starts_with("-Clink-arg"));
            flags
        };
        assert_eq!(
            of("aarch64-apple-darwin"),
            ["-Clink-arg=-Wl,-no_deduplicate"]
        );
        let with_lld = super::for_target("aarch64-apple-darwin", &["linker=rust-lld".into()]);
        assert!(!with_lld.iter().any(|flag| flag.contains("-Wl")));
        assert_eq!(of("x86_64-pc-windows-msvc"), ["-Clink-arg=/OPT:NOICF"]);
        assert!(
            of("x86_64-pc-windows-gnu").is_empty() && of("x86_64-unknown-linux-gnu").is_empty()
        );
    }
}

//! Stands between cargo and rustc, and adds the flags that keep types apart.
//!
//! `RUSTFLAGS` would replace the flags in the user's Cargo configuration. A wrapper adds to them.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Inside the target folder. Cargo cannot see the flags, so change this name when they change.
pub const FOLDER: &str = "boxscore-build-1";

/// Marks this program as the wrapper. It holds the user's own wrapper, or nothing.
const VARIABLE: &str = "BOXSCORE_WRAPS";

const FLAGS: [&str; 8] = [
    "--cfg=boxscore_unmerged",
    "-Cdebuginfo=limited",
    "-Cstrip=none",
    // Identical functions would become one. `-Clink-dead-code` stops only some of that.
    "-Cllvm-args=-opt-disable=mergefunc",
    // Branches that allocate the same size would share one call.
    "-Cllvm-args=-enable-tail-merge=false",
    "-Cllvm-args=-simplifycfg-hoist-common=false",
    "-Cllvm-args=-simplifycfg-sink-common=false",
    // A function that ends in a call would leave no frame.
    "-Cllvm-args=-disable-tail-calls",
];

pub fn install(cargo: &mut Command, folder: &Path) -> std::io::Result<()> {
    cargo.env(VARIABLE, env::var_os("RUSTC_WRAPPER").unwrap_or_default()).env("RUSTC_WRAPPER", env::current_exe()?);
    cargo.env("CARGO_BUILD_BUILD_DIR", folder);
    Ok(())
}

/// Runs rustc, if cargo started this program to do that.
pub fn run_if_asked() -> Option<ExitCode> {
    let inner = env::var_os(VARIABLE)?;
    let mut words: Vec<OsString> =
        Some(inner).filter(|inner| !inner.is_empty()).into_iter().chain(env::args_os().skip(1)).collect();
    words.extend(extra_flags(&words).into_iter().map(OsString::from));
    let status = Command::new(words.first()?).args(&words[1..]).status();
    let status = status.inspect_err(|error| crate::terminal::error(format_args!("cannot run {:?}: {error}", words[0])));
    Some(ExitCode::from(status.ok().and_then(|status| status.code()).map_or(101, |code| code as u8)))
}

fn extra_flags(words: &[OsString]) -> Vec<&'static str> {
    let has = |test: fn(&str) -> bool| words.iter().filter_map(|word| word.to_str()).any(test);
    let runs_at_build_time = has(|word| word.starts_with("build_script_") || word == "proc-macro");
    if runs_at_build_time || has(|word| word.starts_with("--print") || word == "-vV") {
        return Vec::new();
    }
    let mut flags = FLAGS.to_vec();
    // Linkers fold identical functions too. Off Linux, types are read from symbol names.
    if cfg!(target_os = "linux") {
        flags.push("-Csplit-debuginfo=off");
        flags.extend(has(|word| word.contains("--icf")).then_some("-Clink-arg=-Wl,--icf=none"));
    } else {
        flags.push("-Csymbol-mangling-version=v0");
        flags.extend(cfg!(target_os = "macos").then_some("-Clink-arg=-Wl,-no_deduplicate"));
        flags.extend(cfg!(target_env = "msvc").then_some("-Clink-arg=/OPT:NOICF"));
    }
    flags
}

//! Stands between cargo and rustc, and adds the flags that keep types apart.
//!
//! `RUSTFLAGS` would replace the flags in the user's Cargo configuration. A wrapper adds to them.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::shim;
use crate::terminal;

/// Inside the target folder. Cargo cannot see the flags, so change this name when they change.
pub const FOLDER: &str = "boxscore-build-3";

/// Marks this program as the wrapper. It holds the user's own wrapper, or nothing.
const VARIABLE: &str = "BOXSCORE_WRAPS";

const FLAGS: [&str; 6] = [
    "--cfg=boxscore_unmerged",
    "-Cstrip=none",
    // Identical functions would become one, and a function that ends in a call would leave no frame.
    "-Cllvm-args=-opt-disable=mergefunc,tailcallelim",
    // Branches that allocate the same size would share one call.
    "-Cllvm-args=-enable-tail-merge=false",
    "-Cllvm-args=-simplifycfg-hoist-common=false",
    "-Cllvm-args=-simplifycfg-sink-common=false",
];

pub(super) fn install(cargo: &mut Command, users_wrapper: Option<&Path>) -> std::io::Result<()> {
    cargo.env(VARIABLE, users_wrapper.unwrap_or("".as_ref()));
    cargo.env("RUSTC_WRAPPER", env::current_exe()?);
    Ok(())
}

/// Runs rustc, if cargo started this program to do that.
pub fn run_if_asked() -> Option<ExitCode> {
    const FAILED: u8 = 101;

    let users_wrapper = env::var_os(VARIABLE)?;
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    if !users_wrapper.is_empty() {
        words.insert(0, users_wrapper);
    }
    let program = words.first()?.clone();
    let mut run = || {
        let flags = extra_flags(&words);
        if !flags.is_empty() {
            shim::apply(&mut words)?;
        }
        Command::new(&program)
            .args(&words[1..])
            .args(flags)
            .status()
    };
    let code = match run() {
        Ok(status) => status.code().map_or(FAILED, |code| code as u8),
        Err(error) => {
            terminal::error(format_args!("cannot run {program:?}: {error}"));
            FAILED
        }
    };
    Some(ExitCode::from(code))
}

fn extra_flags(words: &[OsString]) -> Vec<&'static str> {
    let has = |test: fn(&str) -> bool| words.iter().filter_map(|word| word.to_str()).any(test);
    let runs_at_build_time = has(|word| word.starts_with("build_script_") || word == "proc-macro");
    let only_asks = has(|word| word.starts_with("--print") || word == "-vV");
    if runs_at_build_time || only_asks {
        return Vec::new();
    }
    let mut flags = FLAGS.to_vec();
    flags.push("-Cdebuginfo=limited");
    // Linkers fold identical functions too. Off Linux, types are read from symbol names.
    if cfg!(target_os = "linux") {
        flags.push("-Csplit-debuginfo=off");
        if has(|word| word.contains("--icf")) {
            flags.push("-Clink-arg=-Wl,--icf=none");
        }
    } else {
        flags.push("-Csymbol-mangling-version=v0");
    }
    if cfg!(target_os = "macos") {
        flags.push("-Clink-arg=-Wl,-no_deduplicate");
    }
    if cfg!(target_env = "msvc") {
        flags.push("-Clink-arg=/OPT:NOICF");
    }
    flags
}

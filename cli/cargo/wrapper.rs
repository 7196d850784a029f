//! Stands between cargo and rustc, and adds the flags that keep types apart.
//!
//! `RUSTFLAGS` would replace the flags in the user's Cargo configuration. A wrapper adds to them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};

use super::compilation::Compilation;
use super::shim;
use crate::terminal;

/// Inside the target folder. Cargo cannot see the flags, so change this name when they change.
pub const FOLDER: &str = "boxscore-build-4";

/// Marks this program as the wrapper. It holds the user's own wrapper, or nothing.
const VARIABLE: &str = "BOXSCORE_WRAPS";
/// Names the folder in which it writes down how the workspace's own crates are compiled.
const FOLDER_VARIABLE: &str = "BOXSCORE_BUILD_FOLDER";

const FLAGS: [&str; 8] = [
    "--cfg=boxscore_unmerged",
    "-Cstrip=none",
    "-Cdebuginfo=limited",
    // Identical functions would become one.
    "-Zmerge-functions=disabled",
    // Each call then names its callee, which shows where a tail call has removed a frame.
    "-Zplt=yes",
    // Branches that allocate the same size would share one call.
    "-Cllvm-args=-enable-tail-merge=false",
    "-Cllvm-args=-simplifycfg-hoist-common=false",
    "-Cllvm-args=-simplifycfg-sink-common=false",
];

pub(super) fn install(
    cargo: &mut Command,
    users_wrapper: Option<&Path>,
    build_folder: &Path,
) -> std::io::Result<()> {
    cargo.env(VARIABLE, users_wrapper.unwrap_or("".as_ref()));
    cargo.env(FOLDER_VARIABLE, build_folder);
    cargo.env("RUSTC_WRAPPER", env::current_exe()?);
    Ok(())
}

/// Runs rustc, if cargo started this program to do that.
pub fn run_if_asked() -> Option<ExitCode> {
    const FAILED: u8 = 101;

    let users_wrapper = env::var_os(VARIABLE)?;
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    let program = words.first()?.clone();
    let mut run = || {
        let is_changed = is_part_of_program(&words);
        if is_changed {
            shim::apply(&mut words)?;
            // Cargo gives this to every package that is not a local one.
            let is_local = !words.iter().any(|word| word == "--cap-lints");
            words.extend(extra_flags(&words).into_iter().map(OsString::from));
            if let Some(folder) = env::var_os(FOLDER_VARIABLE).filter(|_| is_local) {
                Compilation::note(&words, folder.as_ref())?;
                // Old tests beside new code leave things unused, and no lint can change a count.
                words.push("--cap-lints=warn".into());
            }
        }
        if !users_wrapper.is_empty() {
            words.insert(0, users_wrapper.clone());
        }
        let mut command = Command::new(&words[0]);
        if is_changed {
            allow_unstable_flags(&mut command);
        }
        anyhow::Ok(command.args(&words[1..]).status()?)
    };
    let code = match run() {
        Ok(status) => status.code().map_or(FAILED, |code| code as u8),
        Err(error) => {
            terminal::error(format_args!("cannot run {program:?}: {error:#}"));
            FAILED
        }
    };
    Some(ExitCode::from(code))
}

/// Whether cargo itself asks for code that the measured program may run.
///
/// A build script may call the wrapper too, to learn what the compiler accepts. It must get the
/// answer that it would get without boxscore.
fn is_part_of_program(words: &[OsString]) -> bool {
    let Some(name) = env::var_os("CARGO_CRATE_NAME") else {
        return false;
    };
    let has_pair =
        |flag: &str, value: &OsStr| words.windows(2).any(|pair| pair == [flag.as_ref(), value]);
    let is_build_script = name.to_string_lossy().starts_with("build_script_");
    has_pair("--crate-name", &name)
        && !is_build_script
        && !has_pair("--crate-type", "proc-macro".as_ref())
}

/// Lets a stable rustc take `-Z` flags, for this one call.
pub fn allow_unstable_flags(rustc: &mut Command) {
    rustc.env("RUSTC_BOOTSTRAP", "1");
}

fn extra_flags(words: &[OsString]) -> Vec<&'static str> {
    let has = |test: fn(&str) -> bool| words.iter().filter_map(|word| word.to_str()).any(test);
    let mut flags = FLAGS.to_vec();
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

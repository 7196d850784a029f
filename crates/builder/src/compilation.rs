//! How cargo called rustc for a target. boxscore's rustc wrapper saves each call, so that a probe
//! (a small program with known answers) can be compiled in the same way.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::Stamp;
use boxscore_host::{files, hash};
use serde::{Deserialize, Serialize};

/// The folder, inside the build folder, in which compilations are saved.
pub(super) const FOLDER: &str = "compilations";

/// The rustc options whose value may be a separate argument, as in `--crate-name app`. Some come
/// from cargo, and others from the user's `RUSTFLAGS`.
const WITH_VALUE: [&str; 17] = [
    "--allow",
    "--cap-lints",
    "--cfg",
    "--check-cfg",
    "--codegen",
    "--crate-name",
    "--crate-type",
    "--extern",
    "--out-dir",
    "--remap-path-prefix",
    "--remap-path-scope",
    "--sysroot",
    "--target",
    "-C",
    "-L",
    "-Z",
    "-l",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Compilation {
    /// Where rustc ran.
    pub folder: PathBuf,
    /// The compiler, with any wrappers before it.
    pub compiler: Vec<String>,
    /// Each option's name and value. The value may be empty, and the root file has an empty name.
    options: Vec<(String, String)>,
}

impl Compilation {
    /// Parses `words`, a whole rustc command line from cargo, whose first option is `--crate-name`.
    pub(super) fn of(words: &[OsString]) -> io::Result<Compilation> {
        let words = words.iter().map(|word| word.to_string_lossy().into_owned());
        let mut words = words.peekable();
        let compiler =
            std::iter::from_fn(|| words.next_if(|word| word != "--crate-name")).collect();
        let mut options = Vec::new();
        while let Some(word) = words.next() {
            let (name, value) = if WITH_VALUE.contains(&word.as_str()) {
                (word, words.next().unwrap_or_default())
            } else if word.starts_with("--") {
                let (name, value) = word.split_once('=').unwrap_or((&word, ""));
                (name.into(), value.into())
            } else if let Some((name, value)) =
                word.split_at_checked(2).filter(|_| word.starts_with('-'))
            {
                (name.into(), value.into())
            } else {
                (String::new(), word)
            };
            // `--codegen` is the long name of `-C`.
            let name = if name == "--codegen" {
                "-C".into()
            } else {
                name
            };
            options.push((name, value));
        }
        Ok(Compilation {
            folder: env::current_dir()?,
            compiler,
            options,
        })
    }

    /// Saves this compilation in `build_folder`.
    pub(super) fn note(&self, build_folder: &Path) -> Result<()> {
        let name = hash::of(self.output_stem());
        let path = build_folder.join(FOLDER).join(name);
        files::write_output(&path, serde_json::to_vec(self)?)
    }

    /// All the compilations that have been saved in `build_folder`.
    pub(super) fn all_in(build_folder: &Path) -> Vec<Compilation> {
        let entries = fs::read_dir(build_folder.join(FOLDER))
            .into_iter()
            .flatten();
        let files = entries.filter_map(|entry| fs::read(entry.ok()?.path()).ok());
        Vec::from_iter(files.filter_map(|json| serde_json::from_slice(&json).ok()))
    }

    /// The compilation among `all` that made `executable`. Cargo may have hard-linked the file to
    /// another name, so files are compared by size and modification time, and not by path.
    pub(super) fn find(all: &[Compilation], executable: &Path) -> Result<Compilation> {
        let stamp = |path: &Path| path.metadata().ok().as_ref().map(Stamp::from);
        let wanted = stamp(executable);
        let extension = executable.extension().unwrap_or_default();
        let made_it =
            |one: &&Compilation| stamp(&one.output_stem().with_extension(extension)) == wanted;
        all.iter().find(made_it).cloned().with_context(|| {
            let name = executable.display();
            format!(
                "boxscore did not see how {name} was compiled. Delete that file, and run this again"
            )
        })
    }

    fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.options.iter().filter(move |(own, _)| own == name);
        named.map(|(_, value)| value.as_str())
    }

    /// The last value given for a `-C` option. `start` is the option's name and `=`, as in `lto=`.
    fn codegen(&self, start: &str) -> Option<&str> {
        let values = self.values("-C");
        values.filter_map(|value| value.strip_prefix(start)).last()
    }

    /// The options that `is_wanted` accepts by their name and value, as arguments for rustc.
    fn words(&self, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<String> {
        let mut words = Vec::new();
        for (name, value) in self
            .options
            .iter()
            .filter(|(name, value)| is_wanted(name, value))
        {
            let has_sign = name.starts_with("--") && !value.is_empty();
            words.push(format!("{name}{}{value}", if has_sign { "=" } else { "" }));
        }
        words
    }

    fn output_stem(&self) -> PathBuf {
        let value = |name| self.values(name).next().unwrap_or_default();
        let extra = self.codegen("extra-filename=").unwrap_or_default();
        let name = format!("{}{extra}", value("--crate-name"));
        self.folder.join(value("--out-dir")).join(name)
    }

    /// Whether the crate uses libtest. Cargo passes `--test` unless `harness = false` is set.
    pub fn has_libtest(&self) -> bool {
        self.values("--test").next().is_some()
    }

    /// Whether rustc optimises the crate. Of `-O` and `-C opt-level`, the last one given decides.
    pub fn is_optimised(&self) -> bool {
        let optimises = |(name, value): &(String, String)| match name.as_str() {
            "-O" => Some(true),
            "-C" => value.strip_prefix("opt-level=").map(|level| level != "0"),
            _ => None,
        };
        self.options.iter().rev().find_map(optimises) == Some(true)
    }

    /// A hash that identifies this crate, for use as `-C metadata`. It is the same for every
    /// version of the crate's source, and differs from that of any crate that this one may be
    /// linked with.
    pub(super) fn identity(&self) -> String {
        let kinds = Vec::from_iter(self.values("--crate-type").chain(self.values("--cfg")));
        let build = (self.has_libtest(), self.target(), self.is_optimised());
        hash::of((&self.folder, self.root_file(), kinds, build))
    }

    /// The path of the `.d` file, in which rustc lists the files that it read.
    pub(super) fn dependency_file(&self) -> PathBuf {
        self.output_stem().with_extension("d")
    }

    /// Whether rustc makes an executable. A test has no `--crate-type`, and counts as an
    /// executable.
    pub(super) fn is_executable(&self) -> bool {
        self.values("--crate-type").all(|kind| kind == "bin")
    }

    /// Whether the crate is from a local path, and not from a registry or git. Cargo names a
    /// workspace's files by relative paths, and passes `--cap-lints` for every package that is not
    /// local. The user's flags may have `--cap-lints` too, so both signs are used.
    pub(super) fn is_local(&self) -> bool {
        self.root_file().is_relative() || self.values("--cap-lints").next().is_none()
    }

    pub(super) fn is_build_script(&self) -> bool {
        self.values("--crate-name")
            .any(|name| name.starts_with("build_script_"))
    }

    /// Whether the crate is part of a standard library that cargo builds from source.
    pub(super) fn is_of_std(&self) -> bool {
        self.values("-Z")
            .any(|flag| flag == "force-unstable-if-unmarked")
    }

    pub(super) fn root_file(&self) -> &Path {
        self.values("").next().unwrap_or_default().as_ref()
    }

    /// The value of `--target`, or `None` if cargo left rustc to build for its host.
    pub(super) fn target(&self) -> Option<&str> {
        self.values("--target").next()
    }

    /// Runs `rustc` with `--emit=dep-info`, and returns the files that it reads for this crate.
    pub(super) fn list_files(&self, mut rustc: Command) -> Result<Vec<PathBuf>> {
        let is_kept = |name: &str, value: &str| match name {
            "--emit" | "--out-dir" | "--json" | "--error-format" => false,
            "-C" => !value.starts_with("incremental="),
            _ => true,
        };
        let folder = tempfile::tempdir()?;
        let list = folder.path().join("files.d");
        rustc.args(self.words(is_kept));
        rustc.arg(format!("--emit=dep-info={}", list.display()));
        // rustc writes the list once macros are expanded, so the list is there even if rustc then
        // fails to resolve a name.
        rustc.output()?;
        Ok(files_in(&fs::read_to_string(list)?))
    }

    /// The options that another crate must share with this crate for the two to be linked together.
    pub(super) fn platform_options(&self) -> Vec<String> {
        const CODE: [&str; 5] = [
            "target-",
            "relocation-model",
            "code-model",
            "force-frame-pointers",
            "sanitizer",
        ];
        const STD: [&str; 4] = [":std=", ":alloc=", ":core=", ":compiler_builtins="];

        let is_shared = |name: &str, value: &str| match name {
            "-C" | "-Z" => CODE.iter().any(|start| value.starts_with(start)),
            "--sysroot" | "--target" => true,
            "--cfg" => value == "boxscore_frame_records",
            "--extern" => {
                value.starts_with("noprelude") && STD.iter().any(|name| value.contains(name))
            }
            _ => false,
        };
        [self.words(is_shared), vec!["-Zunstable-options".into()]].concat()
    }

    /// The options that decide how code is compiled and linked, such as `-C opt-level`. Options
    /// that belong to this one crate, such as `-C metadata`, are left out.
    pub fn settings(&self) -> Vec<String> {
        const OF_THIS_CRATE: [&str; 3] = ["extra-filename=", "incremental=", "metadata="];

        let is_setting = |name: &str, value: &str| match name {
            "-C" => !OF_THIS_CRATE.iter().any(|start| value.starts_with(start)),
            "-Z" | "-O" | "--sysroot" | "--target" => true,
            // With `-Zbuild-std`, cargo passes std as `--extern noprelude:...`.
            "--extern" => value.starts_with("noprelude"),
            name => name.starts_with("--remap-path"),
        };
        self.words(is_setting)
    }

    /// The `-L` options, which tell rustc where to find the dependencies of this crate's
    /// dependencies.
    pub fn search_paths(&self) -> impl Iterator<Item = String> {
        self.words(|name, _| name == "-L").into_iter()
    }
}

/// The source files in rustc's `dep-info`. That is a Makefile, in which each source file has a line
/// with no prerequisites.
fn files_in(list: &str) -> Vec<PathBuf> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    let names = lines.filter_map(|line| line.strip_suffix(':'));
    names.map(|name| name.replace("\\ ", " ").into()).collect()
}

/// What a call of rustc prints. If the call fails, the error is rustc's own message.
pub(super) fn output_of(rustc: &mut Command) -> Result<String> {
    let output = rustc.output().context("cannot run rustc")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_flags(flags: &str) -> Compilation {
        let line = format!("rustc --crate-name app src/main.rs {flags}");
        Compilation::of(&Vec::from_iter(line.split(' ').map(OsString::from))).unwrap()
    }

    #[test]
    fn the_last_level_of_optimisation_decides() {
        for flags in ["-O", "-Copt-level=0 -O", "-Copt-level=0 -Copt-level=s"] {
            assert!(with_flags(flags).is_optimised(), "{flags}");
        }
        for flags in ["-g", "-O -Copt-level=0"] {
            assert!(!with_flags(flags).is_optimised(), "{flags}");
        }
    }

    #[test]
    fn a_probe_gets_the_users_flags_however_they_are_spelled() {
        for flags in [
            "-C opt-level=2 -Ctarget-cpu=native --remap-path-scope=macro",
            "--codegen=opt-level=2 --codegen=target-cpu=native --remap-path-scope=macro",
            "--codegen opt-level=2 --codegen target-cpu=native --remap-path-scope macro",
        ] {
            let compilation = with_flags(flags);
            assert_eq!(
                compilation.settings().join(" "),
                "-Copt-level=2 -Ctarget-cpu=native --remap-path-scope=macro"
            );
            assert_eq!(compilation.platform_options()[0], "-Ctarget-cpu=native");
            assert!(compilation.is_optimised(), "{flags}");
        }
    }
}

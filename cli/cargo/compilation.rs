//! How cargo called rustc for a target. The wrapper writes it down, and probes call rustc alike.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use boxscore_format::recording::Stamp;
use serde::{Deserialize, Serialize};

use crate::{files, hash};

/// Inside the build folder.
pub(super) const FOLDER: &str = "compilations";

/// The options of rustc's that cargo follows with a word of their own.
const WITH_VALUE: [&str; 15] = [
    "--allow",
    "--cap-lints",
    "--cfg",
    "--check-cfg",
    "--crate-name",
    "--crate-type",
    "--extern",
    "--out-dir",
    "--remap-path-prefix",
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
    /// Each option with its value, which may be empty. The crate's root file has no name.
    options: Vec<(String, String)>,
}

impl Compilation {
    /// `words` are a whole command line from cargo, which puts `--crate-name` first.
    fn of(words: &[OsString]) -> io::Result<Compilation> {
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
            options.push((name, value));
        }
        Ok(Compilation {
            folder: env::current_dir()?,
            compiler,
            options,
        })
    }

    /// Writes down the call `words` in `build_folder`.
    pub(super) fn note(words: &[OsString], build_folder: &Path) -> Result<()> {
        let compilation = Compilation::of(words)?;
        let name = hash::of(compilation.output_stem());
        let path = build_folder.join(FOLDER).join(name);
        files::write_output(&path, serde_json::to_vec(&compilation)?)
    }

    /// All that have been written down in `build_folder`.
    pub(super) fn all_in(build_folder: &Path) -> Vec<Compilation> {
        let entries = fs::read_dir(build_folder.join(FOLDER))
            .into_iter()
            .flatten();
        let files = entries
            .flatten()
            .filter_map(|entry| fs::read(entry.path()).ok());
        Vec::from_iter(files.filter_map(|json| serde_json::from_slice(&json).ok()))
    }

    /// The one among `all` that made `executable`. Cargo may have linked that to another name.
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

    fn output_stem(&self) -> PathBuf {
        let value = |name| self.values(name).next().unwrap_or_default();
        let extra = self
            .values("-C")
            .find_map(|value| value.strip_prefix("extra-filename="));
        let name = format!("{}{}", value("--crate-name"), extra.unwrap_or_default());
        self.folder.join(value("--out-dir")).join(name)
    }

    /// Cargo passes `--test` unless the manifest says `harness = false`.
    pub fn has_libtest(&self) -> bool {
        self.values("--test").next().is_some()
    }

    pub(super) fn is_for_tests(&self) -> bool {
        self.has_libtest() || self.values("--cfg").any(|name| name == "test")
    }

    /// Where rustc listed the files that it read.
    pub(super) fn dependency_file(&self) -> PathBuf {
        self.output_stem().with_extension("d")
    }

    /// The options that compile the crate as it is shipped, without any that name an output.
    pub(super) fn options_without_tests(&self) -> impl Iterator<Item = String> {
        let is_kept = |(name, value): &&(String, String)| match name.as_str() {
            "--test" | "--emit" | "--out-dir" => false,
            "--cfg" => value != "test",
            "-C" => !value.starts_with("incremental="),
            _ => true,
        };
        self.options.iter().filter(is_kept).map(as_word)
    }

    /// The file of the dependency that the crate calls `name`.
    pub fn dependency(&self, name: &str) -> Option<&str> {
        let mut all = self
            .values("--extern")
            .filter_map(|value| value.split_once('='));
        all.find(|(own, _)| *own == name).map(|(_, file)| file)
    }

    /// The options that decide how any crate is compiled and linked, and not only this one.
    pub fn settings(&self) -> Vec<String> {
        const OF_THIS_CRATE: [&str; 3] = ["extra-filename=", "incremental=", "metadata="];

        let is_setting = |(name, value): &&(String, String)| match name.as_str() {
            "-C" | "--codegen" => !OF_THIS_CRATE.iter().any(|start| value.starts_with(start)),
            "-Z" | "-O" | "--sysroot" | "--target" => true,
            // That is how cargo passes a std that it has built.
            "--extern" => value.starts_with("noprelude"),
            name => name.starts_with("--remap-path"),
        };
        self.options
            .iter()
            .filter(is_setting)
            .map(as_word)
            .collect()
    }

    /// The options that say where to find its dependencies' own.
    pub fn search_paths(&self) -> impl Iterator<Item = String> {
        self.options
            .iter()
            .filter(|(name, _)| name == "-L")
            .map(as_word)
    }
}

fn as_word((name, value): &(String, String)) -> String {
    let has_sign = name.starts_with("--") && !value.is_empty();
    format!("{name}{}{value}", if has_sign { "=" } else { "" })
}

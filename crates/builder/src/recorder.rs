//! Compiles the recorder with the user's own rustc, once for each target and standard library.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use boxscore_host::{files, hash, user_cache};

use super::compilation::{Compilation, output_of};
use super::flags;

/// The name and text of each source file of the recorder, as `build.rs` packed them.
const SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The name of the crate that makes the recorder the global allocator of a program that has none.
pub const DEFAULT_CRATE: &str = "boxscore_default";
const DEFAULT_SOURCE: &str =
    "#[global_allocator] static RECORDER: boxscore_recorder::Plain = boxscore_recorder::Plain;";

/// The name of the crate that must be linked with any crate that is compiled for line coverage.
const BLOCKS_CRATE: &str = "boxscore_blocks";

/// The recorder's crates in build order, each as its name, its root file and the feature to turn
/// on.
const CRATES: [(&str, &str, &str); 5] = [
    (BLOCKS_CRATE, "recorder/src/blocks.rs", ""),
    ("boxscore_format", "format/src/lib.rs", ""),
    ("boxscore_runtime", "runtime/src/lib.rs", "stacks"),
    ("boxscore_recorder", "recorder/src/lib.rs", "link"),
    (DEFAULT_CRATE, "default.rs", ""),
];

/// The recorder runs inside every allocation, so it is optimised however the program is built.
const PROFILE: [&str; 6] = [
    "--cfg=boxscore_blocks",
    "--edition=2024",
    "--crate-type=rlib",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Ccodegen-units=1",
];

/// A hash that differs for each version of the recorder's source and flags.
pub(super) fn version() -> &'static str {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| hash::of((SOURCES, PROFILE, flags::FOR_TYPES)));
    &VERSION
}

/// The option with which rustc finds the recorder, for a crate that is linked with it.
pub(super) fn search_path(build_folder: &Path) -> String {
    format!("-Ldependency={}", folder_in(build_folder).display())
}

fn folder_in(build_folder: &Path) -> PathBuf {
    build_folder.join("recorder")
}

/// Gives a new command that starts a crate's compiler.
type Rustc<'a> = &'a dyn Fn() -> Result<Command>;

/// One build of the recorder, for one compiler, target and standard library.
pub struct RecorderBuild {
    folder: PathBuf,
    key: String,
}

impl RecorderBuild {
    /// Finds or compiles a recorder that can be linked with the crate `like`. `rustc` starts that
    /// crate's compiler.
    pub(super) fn suiting(
        like: &Compilation,
        build_folder: &Path,
        rustc: Rustc<'_>,
    ) -> Result<Self> {
        // The key must identify the very compiler that builds the recorder, so that compiler is
        // asked for its version.
        let compiler = output_of(rustc()?.arg("-vV"))?;
        let options = like.platform_options();
        // When cargo builds std from source, it gives some crates std's `.rmeta` files and others
        // its `.rlib` files. Both kinds need the same recorder, so the key ignores that difference.
        let stable = Vec::from_iter(
            options
                .iter()
                .map(|option| option.replace(".rmeta", ".rlib")),
        );
        let recorder = RecorderBuild {
            folder: folder_in(build_folder),
            key: hash::of((version(), compiler, stable)),
        };
        let rustc = || {
            let mut rustc = rustc()?;
            // A program may reuse the recorder's copy of a generic function of std's, and that copy
            // then needs the debug information that gives its types.
            rustc.args(flags::FOR_TYPES);
            rustc.args(&options).args(like.search_paths());
            Ok(rustc)
        };
        // A std that is not the compiler's own may change under the same options, so a recorder for
        // such a std is not shared with other projects.
        let names_std =
            |option: &String| option.starts_with("--extern") || option.starts_with("--sysroot");
        let cache = user_cache::folder().filter(|_| !options.iter().any(names_std));
        let provided = recorder.provide(cache, &rustc);
        provided.context("cannot build boxscore's recorder")?;
        Ok(recorder)
    }

    /// The option that lets a crate refer to the recorder by name.
    pub(super) fn as_dependency(&self) -> String {
        let library = self.library("boxscore_recorder");
        format!("--extern=boxscore_recorder={}", library.display())
    }

    /// The options that link the support code for line coverage into a crate, and so into every
    /// crate that depends on it.
    pub(super) fn for_coverage(&self) -> [String; 3] {
        self.forcing(BLOCKS_CRATE)
    }

    /// The options that make the recorder the global allocator of a program.
    pub fn as_default(&self) -> [String; 3] {
        self.forcing(DEFAULT_CRATE)
    }

    /// The options that link the crate `name`, though no code refers to it.
    fn forcing(&self, name: &str) -> [String; 3] {
        [
            format!("-Ldependency={}", self.folder.display()),
            "-Zunstable-options".into(),
            format!("--extern=force:{name}={}", self.library(name).display()),
        ]
    }

    fn library(&self, name: &str) -> PathBuf {
        self.folder.join(format!("lib{name}-{}.rlib", self.key))
    }

    fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.folder)?;
        let lock = File::create(self.folder.join(&self.key).with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// The file that holds a hash of the libraries. It is written last, and so marks a finished
    /// build.
    fn seal(&self) -> PathBuf {
        self.folder.join(&self.key).with_extension("hash")
    }

    fn hash_of_libraries(&self) -> String {
        hash::of(CRATES.map(|(name, ..)| fs::read(self.library(name)).ok()))
    }

    /// Whether the libraries have been built, and none has been cut short, changed or removed
    /// since.
    fn is_whole(&self) -> bool {
        fs::read_to_string(self.seal()).is_ok_and(|sealed| sealed == self.hash_of_libraries())
    }

    /// Makes sure that the libraries are in this build's folder. Compiling them takes seconds, so
    /// projects share one build through the folder `cache`, if that is given.
    fn provide(&self, cache: Option<PathBuf>, rustc: Rustc<'_>) -> Result<()> {
        let _lock = self.lock()?;
        if self.is_whole() {
            return Ok(());
        }
        let shared = cache.map(|cache| RecorderBuild {
            folder: folder_in(&cache),
            key: self.key.clone(),
        });
        let Some((Ok(_lock), shared)) = shared.map(|shared| (shared.lock(), shared)) else {
            return self.compile(rustc);
        };
        if !shared.is_whole() {
            shared.compile(rustc)?;
        }
        for (name, ..) in CRATES {
            files::write_output(&self.library(name), fs::read(shared.library(name))?)?;
        }
        files::write_output(&self.seal(), fs::read(shared.seal())?)
    }

    fn compile(&self, rustc: Rustc<'_>) -> Result<()> {
        let sources = tempfile::tempdir_in(&self.folder)?;
        for (name, text) in SOURCES.iter().chain([&("default.rs", DEFAULT_SOURCE)]) {
            let path = sources.path().join(name);
            fs::create_dir_all(path.parent().expect("it is inside the folder"))?;
            fs::write(path, text)?;
        }
        let mut options = platform(&output_of(rustc()?.arg("--print=cfg"))?);
        for (name, root, feature) in CRATES {
            let mut rustc = rustc()?;
            let (folder, key) = (sources.path(), &self.key);
            rustc.args(["--crate-name", name]).arg(folder.join(root));
            rustc.args(PROFILE).args(&options);
            rustc.arg(format!("--cfg=feature={feature:?}"));
            rustc.arg(format!("-Cmetadata={key}"));
            rustc.arg(format!("-Cextra-filename=-{key}"));
            rustc.arg(format!("-Ldependency={}", self.folder.display()));
            rustc.arg(format!("--remap-path-prefix={}=boxscore", folder.display()));
            rustc.arg("--out-dir").arg(&self.folder);
            output_of(rustc.env("CARGO_MANIFEST_DIR", ""))?;
            options.push(format!("--extern={name}={}", self.library(name).display()));
        }
        files::write_output(&self.seal(), self.hash_of_libraries())
    }
}

/// The `--cfg` options that the runtime's build script would give for a target. `printed` is the
/// output of `rustc --print=cfg` for that target.
fn platform(printed: &str) -> Vec<String> {
    let cfg = |wanted: &str| {
        let lines = printed.lines();
        let pairs = lines.map(|line| line.split_once('=').unwrap_or((line, "")));
        let values = pairs.filter(|&(name, _)| name == wanted);
        let values = Vec::from_iter(values.map(|(_, value)| value.trim_matches('"')));
        (!values.is_empty() || wanted == "boxscore_recorder").then(|| values.join(","))
    };
    let names = boxscore_runtime::platform::names(cfg).into_iter();
    let holding = names.filter(|&(_, holds)| holds);
    holding.map(|(name, _)| format!("--cfg={name}")).collect()
}

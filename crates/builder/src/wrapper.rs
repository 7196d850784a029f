//! boxscore's `RUSTC_WRAPPER`. It links the recorder in, and adds the flags that let boxscore name
//! the type of each allocation.
//!
//! `RUSTFLAGS` would replace the flags in the user's Cargo configuration. A wrapper adds to them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use anyhow::Result;
use boxscore_host::{files, terminal};
use serde::{Deserialize, Serialize};

use super::argument_file::ArgumentFile;
use super::compilation::Compilation;
use super::flags;
use super::overlay::{self, Overlay};
use super::recorder::{self, RecorderBuild};

/// The build folder's name, inside the target folder. Cargo cannot see the flags that the wrapper
/// adds and would reuse stale output, so change this name when those flags change.
pub(super) const FOLDER: &str = "boxscore-build-7";
/// The name of the build folder for `heap`, whose debug information has the layouts of types.
pub(super) const HEAP_FOLDER: &str = "boxscore-heap-7";

/// If this variable is set, this program acts as rustc's wrapper. Its value is the user's own
/// wrapper, or is empty.
const VARIABLE: &str = "BOXSCORE_WRAPS";
/// Holds the [`Settings`], as JSON.
const SETTINGS_VARIABLE: &str = "BOXSCORE_BUILD";
/// Holds the recorder's version, or nothing if no recorder is linked. Cargo compiles a crate again
/// when this value changes.
const RECORDER_VARIABLE: &str = "BOXSCORE_RECORDER";
/// Holds the role of the version in the private copy, such as `base` or `work`. Cargo compiles a
/// crate again if it last compiled that crate for another role.
const ROLE_VARIABLE: &str = "BOXSCORE_ROLE";

/// Cargo keeps separate output of the workspace's crates for each `RUSTC_WORKSPACE_WRAPPER`, as it
/// does for clippy. So each kind of version, such as `base` or `work`, names a dummy wrapper whose
/// name starts with this prefix. This program removes the dummy from the command line.
const MARKER: &str = "boxscore-role-";

/// What `cargo boxscore` tells its wrapper.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    /// The build folder. It also holds the recorder, and a record of how each local crate was
    /// compiled.
    pub folder: PathBuf,
    /// The target that rustc itself runs on.
    pub host: String,
    pub links_recorder: bool,
    pub describes_types: bool,
    /// For a build in the private copy: the repository's folder there, and the kind of version that
    /// is built, such as `base` or `work`.
    pub copy: Option<(PathBuf, String)>,
    /// The user's own wrapper for the workspace's members.
    pub members_wrapper: Option<PathBuf>,
}

impl Settings {
    /// Makes this program the rustc wrapper for `cargo`. It will then call `users_wrapper`, if any.
    pub(super) fn install(
        &self,
        cargo: &mut Command,
        users_wrapper: Option<PathBuf>,
    ) -> Result<()> {
        let recorder = self.links_recorder.then(recorder::version);
        cargo.env("RUSTC_WRAPPER", env::current_exe()?);
        cargo.env(VARIABLE, users_wrapper.unwrap_or_default());
        cargo.env(SETTINGS_VARIABLE, serde_json::to_string(self)?);
        cargo.env(RECORDER_VARIABLE, recorder.unwrap_or_default());
        let Some((_, role)) = &self.copy else {
            return Ok(());
        };
        cargo.env(ROLE_VARIABLE, role);
        if self.links_recorder {
            // Cargo caches what it learns about rustc only if each wrapper exists as a file.
            let marker = self.folder.join(format!("{MARKER}{role}"));
            if !marker.exists() {
                files::write_output(&marker, "")?;
            }
            cargo.env("RUSTC_WORKSPACE_WRAPPER", marker);
        }
        Ok(())
    }

    /// Reads the settings that `install` put in the environment. `None` if there are none, as when
    /// a script sets `BOXSCORE_WRAPS` itself, only to get boxscore's rustc flags.
    fn given() -> Result<Option<Settings>> {
        let json = env::var(SETTINGS_VARIABLE).ok();
        Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    /// Whether the crate is one of the repository's, and so differs from version to version.
    fn is_versioned(&self, compilation: &Compilation) -> bool {
        let root = compilation.folder.join(compilation.root_file());
        let is_in_copy = self.copy.iter().any(|(top, _)| root.starts_with(top));
        is_in_copy && compilation.is_local()
    }
}

/// If cargo started this program as rustc's wrapper, runs rustc and returns the exit code.
/// Otherwise returns `None`.
pub fn run_if_asked() -> Option<ExitCode> {
    const FAILED: u8 = 101;

    let mut call = Call {
        users_wrapper: env::var_os(VARIABLE)?,
        words: env::args_os().skip(1).collect(),
        argument_file: None,
    };
    if call.words.is_empty() {
        return None;
    }
    let code = match call.run() {
        Ok(status) => status.code().map_or(FAILED, |code| code as u8),
        Err(error) => {
            terminal::error(format_args!("cannot run {:?}: {error:#}", call.words[0]));
            FAILED
        }
    };
    Some(ExitCode::from(code))
}

/// Lets a stable rustc take `-Z` flags, for this one call.
pub(super) fn allow_unstable_flags(rustc: &mut Command) {
    rustc.env("RUSTC_BOOTSTRAP", "1");
}

/// One of cargo's calls of rustc.
struct Call {
    users_wrapper: OsString,
    words: Vec<OsString>,
    /// If cargo passed the options in an `@FILE`, the new file in which they go on to rustc.
    argument_file: Option<ArgumentFile>,
}

impl Call {
    fn run(&mut self) -> Result<ExitStatus> {
        let settings = Settings::given()?;
        let first = Path::new(&self.words[0]).file_name().unwrap_or_default();
        if first.to_string_lossy().starts_with(MARKER) {
            let wrapper = settings.iter().flat_map(|given| &given.members_wrapper);
            let wrapper = wrapper.map(OsString::from).filter(|path| !path.is_empty());
            self.words.splice(..1, wrapper);
        }
        self.argument_file = ArgumentFile::expand(&mut self.words)?;
        if !self.is_from_cargo() {
            return Ok(self.command()?.status()?);
        }
        self.add(
            settings
                .iter()
                .map(|settings| recorder::search_path(&settings.folder)),
        );
        let given = Compilation::of(&self.words)?;
        if given.is_build_script() || self.has_pair("--crate-type", "proc-macro".as_ref()) {
            let status = self.command()?.status()?;
            if status.success() && settings.is_some_and(|settings| settings.is_versioned(&given)) {
                tell_cargo(&given, None, &[ROLE_VARIABLE])?;
            }
            return Ok(status);
        }
        let host = settings
            .as_ref()
            .map_or(crate::HOST, |settings| &settings.host);
        let target = given.target().unwrap_or(host);
        let has_coverage = flags::has_coverage(target);
        self.add(flags::for_target(target, &self.words));
        let Some(settings) = settings.filter(|_| !given.is_of_std()) else {
            return self.run_changed();
        };
        if settings.describes_types {
            self.add(flags::FOR_LAYOUTS);
        }
        let compilation = Compilation::of(&self.words)?;
        if compilation.is_local() {
            compilation.note(&settings.folder)?;
            // boxscore may build one version's tests with another version's code. That can leave
            // items unused, so lints must not fail the build.
            self.add(["--cap-lints=warn"]);
        }
        self.compile(&compilation, &settings, has_coverage)
    }

    fn compile(
        &mut self,
        compilation: &Compilation,
        settings: &Settings,
        has_coverage: bool,
    ) -> Result<ExitStatus> {
        let root = compilation.root_file();
        let here = compilation.folder.join(root);
        let may_have_allocator = here.parent().is_some_and(overlay::may_be_needed);
        let is_versioned = settings.is_versioned(compilation);
        if !may_have_allocator && !compilation.is_executable() && !is_versioned {
            return self.run_changed();
        }
        let mut overlay = None;
        let status = if settings.links_recorder {
            let rustc = || {
                let mut rustc = Command::new(&compilation.compiler[0]);
                allow_unstable_flags(rustc.args(&compilation.compiler[1..]));
                Ok(rustc)
            };
            let recorder = RecorderBuild::suiting(compilation, &settings.folder, &rustc)?;
            // If rustc cannot even list the files, the real call will say why.
            if may_have_allocator && let Ok(files) = compilation.list_files(rustc()?) {
                overlay = Overlay::of(root, &files, &settings.folder)?;
            }
            if let Some(overlay) = &overlay {
                let word = self.words.iter_mut().find(|word| *word == root);
                *word.expect("it came from there") = overlay.root.clone().into();
                self.add([overlay.remapping(), recorder.as_dependency()]);
            }
            if is_versioned {
                self.prepare_for_judge(compilation, has_coverage.then_some(&recorder));
            }
            self.with_default(compilation, &recorder)?
        } else {
            self.run_changed()?
        };
        if status.success() {
            let mut variables = vec![RECORDER_VARIABLE];
            variables.extend(is_versioned.then_some(ROLE_VARIABLE));
            tell_cargo(compilation, overlay.as_ref(), &variables)?;
        }
        Ok(status)
    }

    /// Sets the flags for a crate whose versions will be compared. If `recorder` is given, the
    /// crate is also compiled for line coverage.
    fn prepare_for_judge(&mut self, compilation: &Compilation, recorder: Option<&RecorderBuild>) {
        // Full debug information has the sizes of types, so a report can say that a type has grown.
        self.add(["-Cdebuginfo=2"]);
        for word in &mut self.words {
            let text = word.to_string_lossy();
            if text.starts_with("metadata=") {
                // With the same `-C metadata`, every version gets the same `TypeId`s, so a map that
                // is keyed by them keeps the same order.
                *word = format!("metadata={}", compilation.identity()).into();
            } else if text.starts_with("incremental=") {
                // rustc cannot reuse an incremental cache from a build with other file names, and
                // would discard it. So each kind of version, such as `base` or `work`, gets its own
                // incremental folder.
                word.push("-");
                word.push(env::var_os(ROLE_VARIABLE).unwrap_or_default());
            }
        }
        if let Some(recorder) = recorder {
            self.add(flags::FOR_COVERAGE);
            self.add(recorder.for_coverage());
        }
    }

    /// Compiles an executable with the recorder as its global allocator, and again without it if
    /// the program has an allocator of its own. Only rustc knows whether any crate has an
    /// allocator, and the first try is cheap, because rustc reports the conflict before it compiles
    /// anything.
    fn with_default(
        &self,
        compilation: &Compilation,
        recorder: &RecorderBuild,
    ) -> Result<ExitStatus> {
        if compilation.is_executable() {
            let mut rustc = self.command()?;
            allow_unstable_flags(rustc.args(recorder.as_default()));
            let output = rustc.stdout(Stdio::inherit()).output()?;
            let messages = String::from_utf8_lossy(&output.stderr);
            let is_conflict = |line: &str| {
                line.contains("global_allocator") && line.contains(recorder::DEFAULT_CRATE)
            };
            if output.status.success() || !messages.lines().any(is_conflict) {
                std::io::stderr().write_all(&output.stderr)?;
                return Ok(output.status);
            }
        }
        self.run_changed()
    }

    fn add(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) {
        self.words.extend(words.into_iter().map(Into::into));
    }

    fn command(&self) -> Result<Command> {
        let wrapper = Some(&self.users_wrapper).filter(|wrapper| !wrapper.is_empty());
        let own = match &self.argument_file {
            Some(file) => file.pack(&self.words)?,
            None => self.words.clone(),
        };
        let mut words = wrapper.into_iter().chain(&own);
        let mut command = Command::new(words.next().expect("rustc is always there"));
        command.args(words);
        Ok(command)
    }

    /// Runs rustc with the flags that have been added, some of which are unstable.
    fn run_changed(&self) -> Result<ExitStatus> {
        let mut command = self.command()?;
        allow_unstable_flags(&mut command);
        Ok(command.status()?)
    }

    fn has_pair(&self, flag: &str, value: &OsStr) -> bool {
        let mut pairs = self.words.windows(2);
        pairs.any(|pair| pair == [flag.as_ref(), value])
    }

    /// Whether cargo itself made this call. A build script may call the wrapper too, to learn what
    /// the compiler accepts, and must get the answer that it would get without boxscore.
    fn is_from_cargo(&self) -> bool {
        env::var_os("CARGO_CRATE_NAME").is_some_and(|name| self.has_pair("--crate-name", &name))
    }
}

/// Makes cargo compile the crate again when one of `variables` changes, by adding them to rustc's
/// list of the crate's files, which cargo reads.
fn tell_cargo(
    compilation: &Compilation,
    overlay: Option<&Overlay>,
    variables: &[&str],
) -> Result<()> {
    let list = compilation.dependency_file();
    let mut text = std::fs::read_to_string(&list)?;
    if let Some(overlay) = overlay {
        text = overlay.mend(&text);
    }
    for variable in variables {
        text += &format!("\n# env-dep:{variable}={}\n", env::var(variable)?);
    }
    Ok(std::fs::write(list, text)?)
}

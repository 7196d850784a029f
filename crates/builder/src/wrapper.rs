//! Stands between cargo and rustc. It adds the flags that keep types apart, and the recorder.
//!
//! `RUSTFLAGS` would replace the flags in the user's Cargo configuration. A wrapper adds to them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use anyhow::Result;
use boxscore_host::{files, terminal};
use cargo_config2::BuildConfig;

use super::argument_file::ArgumentFile;
use super::compilation::Compilation;
use super::flags;
use super::overlay::{self, Overlay};
use super::recorder::{self, RecorderBuild};

/// The build folder's name, inside the target folder. Cargo cannot see the flags that the wrapper
/// adds and would reuse stale output, so change this name when those flags change.
pub const FOLDER: &str = "boxscore-build-7";
/// The build folder's name for a build that describes its types.
pub const HEAP_FOLDER: &str = "boxscore-heap-7";

/// Marks this program as the wrapper. It holds the user's own wrapper, or nothing.
const VARIABLE: &str = "BOXSCORE_WRAPS";
const FOLDER_VARIABLE: &str = "BOXSCORE_BUILD_FOLDER";
const COMPILER_VARIABLE: &str = "BOXSCORE_COMPILER";
/// Holds the recorder's version, or nothing if no recorder is linked. Cargo compiles a crate again
/// when this value changes.
const RECORDER_VARIABLE: &str = "BOXSCORE_RECORDER";
/// This variable is not empty if the build describes its types.
const LAYOUTS_VARIABLE: &str = "BOXSCORE_LAYOUTS";
/// The repository's folder in the private copy, if the build is there.
const COPY_VARIABLE: &str = "BOXSCORE_COPY";
/// The role of the version in the private copy. Cargo compiles a crate again if it last compiled
/// that crate for another role.
const ROLE_VARIABLE: &str = "BOXSCORE_ROLE";
/// The user's own wrapper for the workspace's members, or nothing.
const MEMBERS_VARIABLE: &str = "BOXSCORE_WRAPS_MEMBERS";

/// Cargo keeps separate output of the workspace's crates for each `RUSTC_WORKSPACE_WRAPPER`, as it
/// does for clippy. To get separate output, each role names a dummy wrapper whose name starts with
/// this prefix. This program removes the dummy from the command line.
const MARKER: &str = "boxscore-role-";

/// What `cargo boxscore` tells its wrapper.
pub(super) struct Settings {
    /// The build folder. It also holds the recorder, and a record of how each local crate was
    /// compiled.
    pub folder: PathBuf,
    /// All that `rustc -vV` says.
    pub compiler_version: String,
    pub links_recorder: bool,
    pub describes_types: bool,
    /// For a build in the private copy: the repository's folder there, and the version's role.
    pub copy: Option<(PathBuf, String)>,
}

impl Settings {
    pub(super) fn install(&self, cargo: &mut Command, config: &BuildConfig) -> Result<()> {
        let recorder = if self.links_recorder {
            recorder::version()
        } else {
            ""
        };
        cargo.env(VARIABLE, config.rustc_wrapper.clone().unwrap_or_default());
        cargo.env(FOLDER_VARIABLE, &self.folder);
        cargo.env(COMPILER_VARIABLE, &self.compiler_version);
        cargo.env(RECORDER_VARIABLE, recorder);
        cargo.env(
            LAYOUTS_VARIABLE,
            if self.describes_types { "1" } else { "" },
        );
        cargo.env("RUSTC_WRAPPER", env::current_exe()?);
        let Some((top, role)) = &self.copy else {
            return Ok(());
        };
        cargo.env(COPY_VARIABLE, top).env(ROLE_VARIABLE, role);
        if self.links_recorder {
            // Cargo keeps what it learns about rustc only if the wrappers are files.
            let marker = self.folder.join(format!("{MARKER}{role}"));
            if !marker.exists() {
                files::write_output(&marker, "")?;
            }
            cargo.env("RUSTC_WORKSPACE_WRAPPER", marker);
            cargo.env(
                MEMBERS_VARIABLE,
                config.rustc_workspace_wrapper.clone().unwrap_or_default(),
            );
        }
        Ok(())
    }

    /// Reads the settings that `install` put in the environment. `None` if a script has made this
    /// program the wrapper only to get its flags.
    fn given() -> Option<Settings> {
        Some(Settings {
            folder: env::var_os(FOLDER_VARIABLE)?.into(),
            compiler_version: env::var(COMPILER_VARIABLE).ok()?,
            links_recorder: !env::var_os(RECORDER_VARIABLE)?.is_empty(),
            describes_types: !env::var_os(LAYOUTS_VARIABLE)?.is_empty(),
            copy: env::var_os(COPY_VARIABLE)
                .map(PathBuf::from)
                .zip(env::var(ROLE_VARIABLE).ok()),
        })
    }

    /// Whether the crate is one of the repository's, and so differs from version to version.
    fn is_versioned(&self, compilation: &Compilation) -> bool {
        let root = compilation.folder.join(compilation.root_file());
        compilation.is_local()
            && self
                .copy
                .as_ref()
                .is_some_and(|(top, _)| root.starts_with(top))
    }

    fn host(&self) -> Option<&str> {
        let mut lines = self.compiler_version.lines();
        lines.find_map(|line| line.strip_prefix("host: "))
    }
}

/// Runs rustc, if cargo started this program to do that.
pub fn run_if_asked() -> Option<ExitCode> {
    const FAILED: u8 = 101;

    let mut call = Call {
        users_wrapper: env::var_os(VARIABLE)?,
        words: env::args_os().skip(1).collect(),
        argument_file: None,
    };
    if Path::new(call.words.first()?)
        .file_name()?
        .to_string_lossy()
        .starts_with(MARKER)
    {
        call.words.splice(
            ..1,
            env::var_os(MEMBERS_VARIABLE).filter(|wrapper| !wrapper.is_empty()),
        );
    }
    let program = call.words.first()?.clone();
    let code = match call.run() {
        Ok(status) => status.code().map_or(FAILED, |code| code as u8),
        Err(error) => {
            terminal::error(format_args!("cannot run {program:?}: {error:#}"));
            FAILED
        }
    };
    Some(ExitCode::from(code))
}

/// Lets a stable rustc take `-Z` flags, for this one call.
pub fn allow_unstable_flags(rustc: &mut Command) {
    rustc.env("RUSTC_BOOTSTRAP", "1");
}

/// One of cargo's calls of rustc.
struct Call {
    users_wrapper: OsString,
    words: Vec<OsString>,
    /// If cargo passed the options in a file, they go on to rustc in this one.
    argument_file: Option<ArgumentFile>,
}

impl Call {
    fn run(mut self) -> Result<ExitStatus> {
        self.argument_file = ArgumentFile::expand(&mut self.words)?;
        let settings = Settings::given();
        if let Some(settings) = settings.as_ref().filter(|_| self.is_from_cargo()) {
            self.add(recorder::search_path(&settings.folder));
        }
        if !self.is_from_cargo() {
            return Ok(self.command()?.status()?);
        }
        let given = Compilation::of(&self.words)?;
        if given.is_build_script() || self.has_pair("--crate-type", "proc-macro".as_ref()) {
            let status = self.command()?.status()?;
            if status.success() && settings.is_some_and(|settings| settings.is_versioned(&given)) {
                tell_cargo(&given, None, &[ROLE_VARIABLE])?;
            }
            return Ok(status);
        }
        let host = settings.as_ref().and_then(Settings::host);
        let target = &given.target().or(host).unwrap_or(crate::HOST).to_owned();
        for flag in flags::for_target(target, &self.words) {
            self.add(flag);
        }
        let Some(settings) = settings.filter(|_| !given.is_of_std()) else {
            return Ok(self.changed_command()?.status()?);
        };
        if settings.describes_types {
            self.words.extend(flags::FOR_LAYOUTS.map(OsString::from));
        }
        let compilation = Compilation::of(&self.words)?;
        if compilation.is_local() {
            compilation.note(&settings.folder)?;
            // Old tests beside new code leave things unused, and no lint can change a count.
            self.add("--cap-lints=warn");
        }
        self.compile(&compilation, &settings, flags::has_coverage(target))
    }

    fn compile(
        mut self,
        compilation: &Compilation,
        settings: &Settings,
        has_coverage: bool,
    ) -> Result<ExitStatus> {
        let root = compilation.root_file();
        let here = compilation.folder.join(root);
        let may_have_allocator = here.parent().is_some_and(overlay::may_be_needed);
        let is_versioned = settings.is_versioned(compilation);
        if !may_have_allocator && !compilation.is_executable() && !is_versioned {
            return Ok(self.changed_command()?.status()?);
        }
        let mut overlay = None;
        let status = if settings.links_recorder {
            let rustc = || {
                let mut rustc = Command::new(&compilation.compiler[0]);
                allow_unstable_flags(rustc.args(&compilation.compiler[1..]));
                rustc
            };
            let recorder = RecorderBuild::suiting(compilation, &settings.folder, rustc)?;
            // If rustc cannot even list the files, the real call will say why.
            if let Some(Ok(files)) = may_have_allocator.then(|| compilation.list_files(rustc())) {
                overlay = Overlay::of(root, &files, &settings.folder)?;
            }
            if let Some(overlay) = &overlay {
                let word = self.words.iter_mut().find(|word| *word == root);
                *word.expect("it came from there") = overlay.root.clone().into();
                self.add(overlay.remapping());
                self.add(recorder.as_dependency());
            }
            if is_versioned {
                self.prepare_for_judge(compilation, has_coverage.then_some(&recorder));
            }
            self.with_default(compilation, &recorder)?
        } else {
            self.changed_command()?.status()?
        };
        if status.success() {
            let variables = [RECORDER_VARIABLE, ROLE_VARIABLE];
            tell_cargo(
                compilation,
                overlay.as_ref(),
                &variables[..1 + usize::from(is_versioned)],
            )?;
        }
        Ok(status)
    }

    /// Sets the flags for a crate whose versions will be compared. If `recorder` is given, the
    /// crate also notes which of its lines run.
    fn prepare_for_judge(&mut self, compilation: &Compilation, recorder: Option<&RecorderBuild>) {
        // Full debug information has the sizes of types, so a report can say that a type has grown.
        self.add("-Cdebuginfo=2");
        for word in &mut self.words {
            let text = word.to_string_lossy();
            if text.starts_with("metadata=") {
                // Every role gets the same `TypeId`s, and so the same order in a map of them.
                *word = format!("metadata={}", compilation.identity()).into();
            } else if text.starts_with("incremental=") {
                // rustc reuses no code from a build with other file names, and would throw that
                // code away. So each role gets its own incremental folder.
                word.push("-");
                word.push(env::var_os(ROLE_VARIABLE).unwrap_or_default());
            }
        }
        if let Some(recorder) = recorder {
            self.words.extend(flags::FOR_COVERAGE.map(OsString::from));
            self.words
                .extend(recorder.for_coverage().map(OsString::from));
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
            let mut rustc = self.changed_command()?;
            let output = rustc
                .args(recorder.as_default())
                .stdout(Stdio::inherit())
                .output()?;
            let messages = String::from_utf8_lossy(&output.stderr);
            let is_conflict = |line: &str| {
                line.contains("global_allocator") && line.contains(recorder::DEFAULT_CRATE)
            };
            if output.status.success() || !messages.lines().any(is_conflict) {
                std::io::stderr().write_all(&output.stderr)?;
                return Ok(output.status);
            }
        }
        Ok(self.changed_command()?.status()?)
    }

    fn add(&mut self, word: impl Into<OsString>) {
        self.words.push(word.into());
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

    fn changed_command(&self) -> Result<Command> {
        let mut command = self.command()?;
        allow_unstable_flags(&mut command);
        Ok(command)
    }

    fn has_pair(&self, flag: &str, value: &OsStr) -> bool {
        self.words
            .windows(2)
            .any(|pair| pair == [flag.as_ref(), value])
    }

    /// A build script may call the wrapper too, to learn what the compiler accepts. It must get the
    /// answer that it would get without boxscore.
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

//! Stands between cargo and rustc. It adds the flags that keep types apart, and the recorder.
//!
//! `RUSTFLAGS` would replace the flags in the user's Cargo configuration. A wrapper adds to them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use anyhow::Result;

use super::compilation::Compilation;
use super::flags;
use super::overlay::{self, Overlay};
use super::recorder::{self, RecorderBuild};
use crate::terminal;

/// Inside the target folder. Cargo cannot see the flags, so change this name when they change.
pub const FOLDER: &str = "boxscore-build-5";

/// Marks this program as the wrapper. It holds the user's own wrapper, or nothing.
const VARIABLE: &str = "BOXSCORE_WRAPS";
const FOLDER_VARIABLE: &str = "BOXSCORE_BUILD_FOLDER";
const COMPILER_VARIABLE: &str = "BOXSCORE_COMPILER";
/// The recorder's version, or nothing. Cargo compiles a crate again if it would be linked otherwise.
const RECORDER_VARIABLE: &str = "BOXSCORE_RECORDER";

/// What `cargo boxscore` tells its wrapper.
pub(super) struct Settings {
    /// That of the build. It also gets the recorder, and how each local crate was compiled.
    pub folder: PathBuf,
    /// All that `rustc -vV` says.
    pub compiler_version: String,
    pub links_recorder: bool,
}

impl Settings {
    pub(super) fn install(&self, cargo: &mut Command, users_wrapper: Option<&Path>) -> Result<()> {
        let recorder = if self.links_recorder {
            recorder::version()
        } else {
            ""
        };
        cargo.env(VARIABLE, users_wrapper.unwrap_or("".as_ref()));
        cargo.env(FOLDER_VARIABLE, &self.folder);
        cargo.env(COMPILER_VARIABLE, &self.compiler_version);
        cargo.env(RECORDER_VARIABLE, recorder);
        cargo.env("RUSTC_WRAPPER", env::current_exe()?);
        Ok(())
    }

    /// `None` where a script has made this program the wrapper, for its flags alone.
    fn given() -> Option<Settings> {
        Some(Settings {
            folder: env::var_os(FOLDER_VARIABLE)?.into(),
            compiler_version: env::var(COMPILER_VARIABLE).ok()?,
            links_recorder: !env::var_os(RECORDER_VARIABLE)?.is_empty(),
        })
    }

    fn host(&self) -> Option<&str> {
        let mut lines = self.compiler_version.lines();
        lines.find_map(|line| line.strip_prefix("host: "))
    }
}

/// Runs rustc, if cargo started this program to do that.
pub fn run_if_asked() -> Option<ExitCode> {
    const FAILED: u8 = 101;

    let call = Call {
        users_wrapper: env::var_os(VARIABLE)?,
        words: env::args_os().skip(1).collect(),
    };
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
}

impl Call {
    fn run(mut self) -> Result<ExitStatus> {
        let settings = Settings::given();
        if let Some(settings) = settings.as_ref().filter(|_| self.is_from_cargo()) {
            self.add(recorder::search_path(&settings.folder));
        }
        if !self.is_from_cargo() {
            return Ok(self.command().status()?);
        }
        let given = Compilation::of(&self.words)?;
        if given.is_build_script() || self.has_pair("--crate-type", "proc-macro".as_ref()) {
            // The program runs none of its code, but what it reads is the product's.
            if let Some(settings) = settings.filter(|_| given.is_local()) {
                given.note(&settings.folder)?;
            }
            return Ok(self.command().status()?);
        }
        let host = settings.as_ref().and_then(Settings::host);
        let target = given.target().or(host).unwrap_or(env!("BOXSCORE_TARGET"));
        for flag in flags::for_target(target, &self.words) {
            self.add(flag);
        }
        let Some(settings) = settings.filter(|_| !given.is_of_std()) else {
            return Ok(self.changed_command().status()?);
        };
        let compilation = Compilation::of(&self.words)?;
        if compilation.is_local() {
            compilation.note(&settings.folder)?;
            // Old tests beside new code leave things unused, and no lint can change a count.
            self.add("--cap-lints=warn");
        }
        self.compile(&compilation, &settings)
    }

    fn compile(mut self, compilation: &Compilation, settings: &Settings) -> Result<ExitStatus> {
        let root = compilation.root_file();
        let here = compilation.folder.join(root);
        let may_have_allocator = here.parent().is_some_and(overlay::may_be_needed);
        if !may_have_allocator && !compilation.is_executable() {
            return Ok(self.changed_command().status()?);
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
            if let Some(Ok(files)) =
                may_have_allocator.then(|| compilation.list_files(rustc(), true))
            {
                overlay = Overlay::of(root, &files, &settings.folder)?;
            }
            if let Some(overlay) = &overlay {
                let word = self.words.iter_mut().find(|word| *word == root);
                *word.expect("it came from there") = overlay.root.clone().into();
                self.add(overlay.remapping());
                self.add(recorder.as_dependency());
            }
            self.with_default(compilation, &recorder)?
        } else {
            self.changed_command().status()?
        };
        if status.success() {
            tell_cargo(&compilation.dependency_file(), overlay.as_ref())?;
        }
        Ok(status)
    }

    /// Only rustc knows whether any crate of a program has an allocator. It says so before it
    /// compiles anything.
    fn with_default(
        &self,
        compilation: &Compilation,
        recorder: &RecorderBuild,
    ) -> Result<ExitStatus> {
        if compilation.is_executable() {
            let mut rustc = self.changed_command();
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
        Ok(self.changed_command().status()?)
    }

    fn add(&mut self, word: impl Into<OsString>) {
        self.words.push(word.into());
    }

    fn command(&self) -> Command {
        let wrapper = Some(&self.users_wrapper).filter(|wrapper| !wrapper.is_empty());
        let mut words = wrapper.into_iter().chain(&self.words);
        let mut command = Command::new(words.next().expect("rustc is always there"));
        command.args(words);
        command
    }

    fn changed_command(&self) -> Command {
        let mut command = self.command();
        allow_unstable_flags(&mut command);
        command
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

/// Cargo reads `list` to learn when the crate must be compiled again.
fn tell_cargo(list: &Path, overlay: Option<&Overlay>) -> Result<()> {
    let mut text = std::fs::read_to_string(list)?;
    if let Some(overlay) = overlay {
        text = overlay.mend(&text);
    }
    text += &format!(
        "\n# env-dep:{RECORDER_VARIABLE}={}\n",
        env::var(RECORDER_VARIABLE)?
    );
    Ok(std::fs::write(list, text)?)
}

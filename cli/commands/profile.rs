//! `cargo boxscore profile`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use boxscore_builder::{Executable, Flavour, Project, Verb};
use boxscore_format::results::{Build, Ended};
use boxscore_format::text;
use boxscore_gauge::probe;
use boxscore_host::terminal;
use boxscore_reports::progress;
use boxscore_runner::process::{Process, ended};
use boxscore_symbols::Workspace;
use boxscore_watcher::{Binary, Recordings, Relay, Session, Subject, Way, allocator, preload};
use clap::Args;

use crate::diagnostics::MessageFormat::Human;
use crate::last_profile::LastProfile;
use crate::options::{Cargo, seconds};
use crate::outcome::Outcome;
use crate::output::{Folder, Output};

/// How long to keep watching the processes that outlive the profiled program. The time is extended
/// for as long as one of them runs that program, or any Rust program.
const GRACE: Duration = Duration::from_secs(2);

const NOT_TIMED: &str = "note: the run was too short to tell what its allocations cost. That takes 0.05 s of CPU time, and at most 511 threads at once.\n";

#[derive(Args)]
pub struct Profile {
    /// The binary to run [default: the only one]
    #[arg(long, value_name = "NAME", conflicts_with = "example")]
    pub bin: Option<String>,
    /// The example to run
    #[arg(long, value_name = "NAME")]
    pub example: Option<String>,
    /// Run this built program, in place of a Cargo target
    #[arg(long, value_name = "PATH", conflicts_with_all = ["bin", "example", "Cargo"])]
    pub exec: Option<PathBuf>,
    /// While the program runs, show the top lines and write the report this often
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "2", value_parser = seconds)]
    pub live: Option<Duration>,
    /// Arguments for the program
    #[arg(last = true)]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub cargo: Cargo,
    #[command(flatten)]
    pub output: Output,
}

/// The program, the command that starts it, the folder for its report, and cargo's target folder.
/// The target folder is `None` for `--exec`, where cargo builds nothing.
type Prepared = (Subject, Command, Folder, Option<PathBuf>);

pub fn run(args: &Profile) -> Result<Outcome> {
    let (subject, mut command, folder, target_folder) = match &args.exec {
        Some(path) => built_already(args, path)?,
        None => built_here(args)?,
    };
    if subject.way == Way::Preloaded {
        subject.binary.check_preloadable()?;
        allocator::check(&subject.binary, Some(&command))
            .with_context(|| format!("cannot profile {}", subject.name))?;
    }
    let recordings = Recordings::of(&mut command, subject.way)?;
    recordings.take_samples()?;
    let is_timed = recordings.take_times()?;
    let last = LastProfile::of(
        target_folder.as_deref(),
        &subject.binary.path,
        &args.arguments,
    );
    let (mut session, outcome) = Watch::to_the_end(args, subject, command, recordings, &folder)?;
    let results = session.results(true)?;
    terminal::say_aside(text::table(&results.scenarios));
    if is_timed && results.scenarios.iter().all(|it| it.time_share.is_none()) {
        terminal::say_aside(NOT_TIMED);
    }
    folder.save(&results)?;
    if let Some(last) = last.and_then(|last| last.swap(&results)) {
        let since = "the last profile of this command";
        terminal::say_aside(progress::between(&last, &results, since) + "\n");
    }
    folder.render(&results, None)?;
    Ok(outcome)
}

/// A program that is being watched.
pub(super) struct Watch<'a> {
    session: Session,
    folder: &'a Folder,
    /// How often to write a report while the program runs. `None` to write one only at the end.
    live: Option<Duration>,
    last_shown: Instant,
}

impl Watch<'_> {
    /// Runs the program, and watches it and any daemon that it leaves behind.
    pub fn to_the_end(
        args: &Profile,
        subject: Subject,
        mut command: Command,
        recordings: Recordings,
        folder: &Folder,
    ) -> Result<(Session, Outcome)> {
        let mut program = Process::start_in_foreground(command.args(&args.arguments))
            .with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let relay = Relay::to(program.id())?;
        let mut watch = Watch {
            session: Session::new(subject, recordings, program.id()),
            folder,
            live: args.live,
            last_shown: Instant::now(),
        };
        let ending = loop {
            if let Some(status) = program.wait(watch.sample()?)? {
                break ended(status);
            }
        };
        watch.session.end(ending)?;
        watch.wait_for_daemons(&relay)?;
        Ok((watch.session, Outcome::passed_if(ending == Ended::Code(0))))
    }

    /// Takes a sample, and writes a live report if one is due. Returns the time until the next sample.
    fn sample(&mut self) -> Result<Duration> {
        let pause = self.session.sample()?;
        if self
            .live
            .is_some_and(|interval| self.last_shown.elapsed() >= interval)
        {
            self.show_now();
            self.last_shown = Instant::now();
        }
        Ok(pause)
    }

    /// Prints the top lines of a running program, and writes its report.
    fn show_now(&mut self) {
        // There are no results until the program has allocated.
        let Ok(results) = self.session.results(false) else {
            return;
        };
        terminal::say_aside(text::table(&results.scenarios));
        if let Err(error) = self.folder.publish(&results) {
            terminal::error(format_args!("{error:#}"));
        }
    }

    /// Keeps sampling the processes that the program has left running, until they end or a signal
    /// asks to stop. A process that is not worth waiting for is given only `GRACE`.
    fn wait_for_daemons(&mut self, relay: &Relay) -> Result<()> {
        let start = Instant::now();
        let mut deadline = start + GRACE;
        let mut has_said = false;
        let mut was_empty = false;
        while Instant::now() < deadline {
            let pause = self.sample()?;
            let stragglers = self.session.stragglers();
            relay.turn_to(stragglers.iter().map(|straggler| straggler.id).collect());
            // A process may have forked and exited since the last sample, leaving a child that is
            // not known yet. So stop only after two samples in a row find no process.
            let is_empty = stragglers.is_empty() && !self.session.is_expecting();
            if is_empty && was_empty {
                break;
            }
            was_empty = is_empty;
            let wanted = stragglers.iter().find(|straggler| straggler.is_wanted);
            if let Some(daemon) = wanted.filter(|_| !relay.is_stopping()) {
                deadline = Instant::now() + GRACE + pause;
                if !has_said && start.elapsed() > GRACE / 4 {
                    let (name, id) = (&daemon.name, daemon.id);
                    let text = format!("for {name}, which is still running as process {id}");
                    terminal::status("Waiting", text + ". Ctrl-C ends it");
                    has_said = true;
                }
            }
            if !is_empty {
                std::thread::sleep(pause);
            }
        }
        Ok(())
    }
}

fn built_already(args: &Profile, path: &Path) -> Result<Prepared> {
    ensure!(
        preload::is_available(),
        "--exec needs Linux with glibc. Here, run `cargo boxscore profile` in the program's package, and let that build it"
    );
    let binary = Binary::find(path)?;
    let folder = Folder::open(&args.output, Path::new("target"))?;
    let command = Command::new(&binary.path);
    let name = binary.path.file_name().unwrap_or_default();
    let subject = Subject {
        name: name.to_string_lossy().into(),
        suite: String::new(),
        binary,
        build: Build::default(),
        workspace: Workspace::default(),
        way: Way::Preloaded,
    };
    Ok((subject, command, folder, None))
}

fn built_here(args: &Profile) -> Result<Prepared> {
    let (project, folder) = Folder::with_project(&args.output, &args.cargo, Human)?;
    let program = build(args, &project, Flavour::Recorded)?;
    let mut subject = subject(&program, &project, Verb::Run)?;
    if preload::suits(&program, &subject.binary) {
        subject.way = Way::Preloaded;
    }
    Ok((
        subject,
        program.command(),
        folder,
        Some(project.target_folder),
    ))
}

pub(super) fn build(args: &Profile, project: &Project, flavour: Flavour) -> Result<Executable> {
    let target = match (&args.example, &args.bin) {
        (Some(example), _) => vec![format!("--example={example}")],
        (None, Some(bin)) => vec![format!("--bin={bin}")],
        (None, None) => Vec::new(),
    };
    let Ok([program]) = <[_; 1]>::try_from(project.build(Verb::Run, &target, flavour)?) else {
        bail!("that is not one program. Choose it with -p, and --bin or --example")
    };
    Ok(program)
}

/// The `Subject` to profile for `program`, which cargo built for the subcommand `verb` with
/// boxscore's allocation recorder linked in.
pub(super) fn subject(program: &Executable, project: &Project, verb: Verb) -> Result<Subject> {
    Ok(Subject {
        name: program.target.name.clone(),
        suite: program.name(),
        way: Way::Linked,
        binary: Binary::open(&program.path)?,
        build: project.describe(project.toolchain()?, verb.default_profile()),
        workspace: probe::workspace_of(program, project),
    })
}

//! `cargo boxscore heap`

use std::process::Command;

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Flavour, Project, Verb};
use boxscore_format::results::Source;
use boxscore_format::results::heap::Moment;
use boxscore_gauge::existing;
use boxscore_heap::DebugInfo;
use boxscore_host::{files, terminal};
use boxscore_watcher::{Recordings, Subject, Way, sharing};
use clap::{Args, ValueEnum};

use super::profile::{self, Profile, Watch};
use crate::diagnostics::MessageFormat;
use crate::outcome::Outcome;
use crate::output::Folder;

#[derive(Args)]
pub struct Heap {
    /// When to take the snapshot
    #[arg(long, value_name = "MOMENT", default_value = "peak")]
    at: At,
    /// Run this test, in place of a program
    #[arg(long, value_name = "NAME", conflicts_with_all = ["benches", "bin", "example"])]
    tests: Option<String>,
    /// Run this criterion or divan benchmark once, in place of a program
    #[arg(long, value_name = "NAME", conflicts_with_all = ["bin", "example"])]
    benches: Option<String>,
    /// With `json`, print the findings as cargo's diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    #[command(flatten)]
    program: Profile,
}

#[derive(Clone, Copy, ValueEnum)]
enum At {
    /// Within 1% of the peak
    Peak,
    /// As the program ends, by itself or by Ctrl-C
    End,
}

pub fn run(args: &Heap) -> Result<Outcome> {
    let program = &args.program;
    ensure!(
        program.exec.is_none(),
        "`heap` must build the program itself, to learn the layouts of its types. Run it in the program's package, without --exec"
    );
    let format = args.message_format;
    let (project, folder) = Folder::with_project(&program.output, &program.cargo, format)?;
    let target = project.toolchain()?.target;
    ensure!(
        cfg!(target_os = "linux")
            && ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&&*target),
        "`heap` needs Linux with glibc, on x86-64 or aarch64, and this build is for {target}. `profile` shows the lines that hold the peak on any system"
    );
    let moment = match args.at {
        At::Peak => Moment::Peak,
        At::End => Moment::End,
    };
    let (subject, mut command) = choose(args, &project)?;
    if format == MessageFormat::Json {
        command.stdout(std::io::stderr());
    }
    let file = files::map_program(&std::fs::File::open(&subject.binary.path)?)?;
    let recordings = Recordings::of(&mut command, Way::Linked)?;
    let snapshots = recordings.take_snapshots(moment, args.tests.is_some())?;
    let info = std::thread::spawn(move || DebugInfo::read(file));

    let (mut session, outcome) = Watch::to_the_end(program, subject, command, recordings, &folder)?;
    snapshots.ask_for_latest()?;
    let mut results = session.results(true)?;
    let info = info.join().expect("reading does not panic")?;
    let name = results.scenarios[0].name.clone();
    let snapshot = snapshots.read();
    let snapshot = snapshot.context(format!("there is no snapshot of {name}"))?;
    let mut heap = boxscore_heap::read(&snapshot, &info, &session.describe(&snapshot.calls())?);
    heap.at = moment;

    terminal::say_aside(boxscore_reports::heap::summary(&name, &heap));
    if outcome != Outcome::Passed {
        let fate = results.fate().unwrap_or_default();
        terminal::say_aside(format_args!("\n{fate}"));
    }
    results.scenarios[0].heap = Some(Box::new(heap));
    sharing::add_excerpts(&mut results, &project.source_root);
    folder.publish(&results)?;
    Ok(outcome)
}

/// Builds the program, test or benchmark that `args` name, and returns it with its command.
fn choose(args: &Heap, project: &Project) -> Result<(Subject, Command)> {
    let (source, verb, name) = match (&args.tests, &args.benches) {
        (Some(name), _) => (Source::Tests, Verb::Test, name),
        (_, Some(name)) => (Source::Benches, Verb::Bench, name),
        _ => {
            let binary = profile::build(&args.program, project, Flavour::Described)?;
            let subject = profile::subject(&binary, project, Verb::Run)?;
            return Ok((subject, binary.command()));
        }
    };
    let case = existing::find_case(project, source, name)?;
    let mut subject = profile::subject(&case.binary, project, verb)?;
    subject.name = case.name;
    Ok((subject, case.command))
}

//! `cargo boxscore heap`

use std::process::Command;

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Flavour, Project, Verb};
use boxscore_format::results::Source;
use boxscore_format::results::heap::Moment;
use boxscore_gauge::existing;
use boxscore_heap::DebugInfo;
use boxscore_host::{files, terminal};
use boxscore_watcher::sharing;
use boxscore_watcher::{Recordings, Subject, Way};

use super::profile::{self, Run};
use crate::args::{At, Heap, MessageFormat};
use crate::outcome::Outcome;
use crate::output::Folder;

pub fn run(args: &Heap) -> Result<Outcome> {
    let program = &args.program;
    ensure!(
        program.exec.is_none(),
        "`heap` must build the program itself, to learn the layouts of its types. Run it in the program's package, without --exec"
    );
    let is_json = args.message_format == MessageFormat::Json;
    let (project, folder) = Folder::speaking(&program.output, &program.cargo, is_json)?;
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
    if is_json {
        command.stdout(std::io::stderr());
    }
    let file = files::map_program(&std::fs::File::open(&subject.binary.path)?)?;
    let recordings = Recordings::of(&mut command, Way::Linked)?;
    let snapshots = recordings.take_snapshots(moment, args.tests.is_some())?;
    let info = std::thread::spawn(move || DebugInfo::read(file));

    let (mut run, outcome) = Run::to_its_end(program, subject, command, recordings, folder)?;
    snapshots.ask_for_latest()?;
    let mut results = run.session.results(true)?;
    let info = info.join().expect("reading does not panic")?;
    let name = results.scenarios[0].name.clone();
    let snapshot = snapshots
        .read()
        .with_context(|| format!("there is no snapshot of {name}"))?;
    let mut heap = boxscore_heap::read(&snapshot, &info, &run.session.describe(&snapshot.calls())?);
    heap.at = moment;

    terminal::say_aside(boxscore_reports::heap::summary(&name, &heap));
    if outcome != Outcome::Passed {
        terminal::say_aside(format_args!(
            "\n{}",
            results.scenarios[0].fate().unwrap_or_default()
        ));
    }
    results.scenarios[0].heap = Some(Box::new(heap));
    sharing::add_excerpts(&mut results, &project.source_root);
    run.folder.publish(&results)?;
    Ok(outcome)
}

/// Builds the program, the test or the benchmark, and says how to run it.
fn choose(args: &Heap, project: &Project) -> Result<(Subject, Command)> {
    let (source, verb, name) = match (&args.tests, &args.benches) {
        (Some(name), _) => (Source::Tests, Verb::Test, name),
        (_, Some(name)) => (Source::Benches, Verb::Bench, name),
        _ => {
            let binary = profile::build(&args.program, project, Flavour::Described)?;
            return Ok((
                profile::subject(&binary, project, Verb::Run)?,
                binary.command(),
            ));
        }
    };
    let case = existing::find_case(project, source, name)?;
    Ok((
        Subject {
            name: case.name,
            ..profile::subject(&case.binary, project, verb)?
        },
        case.command,
    ))
}

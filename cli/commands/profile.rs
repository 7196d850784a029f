//! `cargo boxscore profile`

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use boxscore_format::recording::file;
use boxscore_format::results::{
    Build, Ended, FORMAT, Invocation, Program, Results, ScenarioResult, Shape,
};
use boxscore_format::text;
use boxscore_runtime::Problem;
use boxscore_symbols::{Reader, Workspace};

use crate::args::Profile;
use crate::cargo::{Flavour, Project, Verb};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::program::{self, Binary, Process, Recordings, Sorting, Watch, preload};
use crate::{cargo, invocation, probe, sharing, terminal};

/// What is to be profiled.
struct Subject {
    name: String,
    /// `package/target`, if cargo built it.
    suite: String,
    binary: Binary,
    build: Build,
    workspace: Workspace,
    is_preloaded: bool,
}

pub fn run(args: &Profile) -> Result<Outcome> {
    let (subject, mut command, folder) = match &args.exec {
        Some(path) => built_already(args, path)?,
        None => build(args)?,
    };
    if subject.is_preloaded {
        subject.binary.check_preloadable()?;
        subject.binary.check_allocator()?;
    }
    let recordings = Recordings::of(&mut command, subject.is_preloaded)?;
    let mut session = Session {
        invocation: invocation::now(subject.workspace.root.as_deref()),
        subject,
        recordings,
        watch: Watch::new(),
        readers: HashMap::new(),
    };

    let mut last_shown = Instant::now();
    let (id, ended) = program::run(command.args(&args.arguments), |id| {
        let pause = session.watch.sample(&session.recordings);
        if args
            .live
            .is_some_and(|interval| last_shown.elapsed() >= interval)
        {
            session.show_now(id, &folder);
            last_shown = Instant::now();
        }
        pause
    })?;
    let results = session.results(id, Some(ended))?;
    terminal::say_aside(text::table(&results.scenarios));
    folder.publish(&results)?;
    Ok(Outcome::of(&results))
}

fn built_already<'a>(args: &'a Profile, path: &Path) -> Result<(Subject, Command, Folder<'a>)> {
    ensure!(
        preload::is_available(),
        "--exec needs Linux with glibc. Here, add the allocator line to the program, and profile it with --bin or --example"
    );
    let binary = Binary::find(path)?;
    let folder = Folder::open(&args.output, Path::new("target"))?;
    folder.clear(&[]);
    let command = Command::new(&binary.path);
    let name = binary
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into();
    let subject = Subject {
        name,
        suite: String::new(),
        binary,
        build: Build::default(),
        workspace: Workspace::default(),
        is_preloaded: true,
    };
    Ok((subject, command, folder))
}

fn build(args: &Profile) -> Result<(Subject, Command, Folder<'_>)> {
    let (project, folder) = Folder::with_project(&args.output, &args.cargo, &[])?;
    let target = match (&args.example, &args.bin) {
        (Some(example), _) => vec![format!("--example={example}")],
        (None, Some(bin)) => vec![format!("--bin={bin}")],
        (None, None) => Vec::new(),
    };
    let built = project.build(Verb::Run, &target, Flavour::Unmerged)?;
    let [program] = &built[..] else {
        bail!("that is not one program. Choose it with -p, and --bin or --example")
    };
    let binary = Binary::open(&program.path)?;
    let subject = Subject {
        name: program.target.name.clone(),
        suite: program.name(),
        is_preloaded: preload::is_available() && binary.is_dynamic(),
        binary,
        build: describe(&project)?,
        workspace: probe::types::workspace_of(program, &project),
    };
    Ok((subject, program.command(), folder))
}

fn describe(project: &Project) -> Result<Build> {
    Ok(project.describe(project.toolchain()?, Verb::Run.default_profile()))
}

struct Session {
    invocation: Invocation,
    subject: Subject,
    recordings: Recordings,
    watch: Watch,
    /// By program, each with the way to sort its allocations.
    readers: HashMap<PathBuf, (Reader, Sorting)>,
}

impl Session {
    /// Prints the top lines of a running program, and writes its report.
    fn show_now(&mut self, id: u32, folder: &Folder<'_>) {
        // It may not have allocated yet.
        let Ok(results) = self.results(id, None) else {
            return;
        };
        terminal::say_aside(text::table(&results.scenarios));
        if let Err(error) = folder.publish(&results) {
            terminal::error(format_args!("{error:#}"));
        }
    }

    /// The program comes first, and then each other process that allocated.
    fn results(&mut self, id: u32, ended: Option<Ended>) -> Result<Results> {
        let own_path = self.subject.binary.path.canonicalize()?;
        let mut program = None;
        let mut others = Vec::new();
        let mut processes = self.recordings.processes()?;
        processes.sort_by_key(|process| process.id != id);
        for process in processes {
            let Some((path, scenario)) = self.scenario(&process)? else {
                continue;
            };
            // A runner of cargo's may have started it, and a script is not the file that runs.
            let is_script = process.id == id && !self.subject.binary.is_dynamic();
            if program.is_none()
                && (is_script
                    || path == own_path
                    || path.as_os_str().is_empty()
                    || self.is_started_directly(&process, id))
            {
                program = Some(scenario);
            } else if scenario.per_call.allocs > 0.0 {
                others.push(scenario);
            }
        }
        let mut program = self.check(program, ended)?;
        program.name = self.subject.name.clone();
        program.suite = self.subject.suite.clone();
        if let Shape::Program(fate) = &mut program.shape {
            fate.ended = ended;
        }

        let mut results = Results {
            format: FORMAT,
            invocation: Some(self.invocation.clone()),
            build: self.subject.build.clone(),
            ..Results::default()
        };
        results.scenarios = [program].into_iter().chain(others).collect();
        number_repeated_names(&mut results.scenarios);
        let root = self.subject.workspace.root.clone();
        if let Some(root) = root.or_else(|| self.readers.get(&own_path)?.0.root()) {
            sharing::finish(&mut results, &root);
        }
        Ok(results)
    }

    /// A program that cargo did not start is the first that its process ran.
    fn is_started_directly(&self, process: &Process, id: u32) -> bool {
        self.subject.suite.is_empty() && process.id == id
    }

    /// Also returns the path of its program. `None` if it has not begun to record.
    fn scenario(&mut self, process: &Process) -> Result<Option<(PathBuf, ScenarioResult)>> {
        let mut bytes = Vec::new();
        let file = match process.read(&mut bytes) {
            Err(error) if error.downcast_ref() == Some(&file::Error::NotStarted) => {
                return Ok(None);
            }
            file => file?,
        };
        let history = self.watch.history(process, &file);
        let partial = file.header.partial != 0;
        let recording = file.recording()?;
        drop(bytes);

        let path = recording
            .objects
            .first()
            .map(|program| program.path.clone())
            .unwrap_or_default();
        let subject = &self.subject;
        let (reader, sorting) = self
            .readers
            .entry(path.clone())
            .or_insert_with(|| subject.reader_for(&path));
        let scenario = program::scenario(recording, Some(&history), *sorting, reader);
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Ok(Some((
            path,
            ScenarioResult {
                name,
                shape: Shape::Program(Program {
                    partial,
                    ended: None,
                }),
                ..scenario
            },
        )))
    }

    /// A program whose allocations were not seen must never read as one that made none.
    fn check(
        &self,
        program: Option<ScenarioResult>,
        ended: Option<Ended>,
    ) -> Result<ScenarioResult> {
        let Subject {
            name,
            binary,
            is_preloaded,
            ..
        } = &self.subject;
        let ending = ended
            .map(|ended| format!(" It {ended}."))
            .unwrap_or_default();
        if !is_preloaded {
            return program.filter(|program| program.per_call.allocs > 0.0).with_context(|| {
                let why = "Only a dynamically linked program on Linux with glibc can be profiled as it is";
                format!("{name} recorded nothing.{ending} {why}. Either boxscore's default features are off, or {}", Problem::NotInstalled)
            });
        }
        let program = program.with_context(|| {
            format!("{name} recorded nothing.{ending} Check that the folder for temporary files has room, and that the program has no file capabilities")
        })?;
        let is_hidden = program.per_call.allocs == 0.0
            && !program.program().is_some_and(|fate| fate.partial)
            && binary.is_rust()
            && !binary.uses_default_allocator();
        ensure!(
            !is_hidden,
            "none of {name}'s allocations could be seen, so its global allocator must be its own.{ending} \
            boxscore sees the system's, and the jemalloc or mimalloc of a program that it builds. Turn any other off to profile"
        );
        Ok(program)
    }
}

impl Subject {
    fn reader_for(&self, path: &Path) -> (Reader, Sorting) {
        // Whatever else the same build made is as certain as the program itself.
        let is_ours = self.binary.path.canonicalize().is_ok_and(|own| own == path)
            || path.as_os_str().is_empty();
        let workspace = if is_ours {
            self.workspace.clone()
        } else {
            Workspace::default()
        };
        let is_rust = Binary::open(path).map_or(true, |binary| binary.is_rust());
        let sorting = if self.is_preloaded && is_rust {
            Sorting::ByStack
        } else {
            Sorting::AllOwn
        };
        (cargo::reader(workspace), sorting)
    }
}

/// A second `sh` becomes `sh #2`.
fn number_repeated_names(scenarios: &mut [ScenarioResult]) {
    let mut taken = HashSet::new();
    let mut counts = HashMap::<String, u32>::new();
    for scenario in scenarios {
        let name = scenario.name.clone();
        while !taken.insert(scenario.name.clone()) {
            let count = counts.entry(name.clone()).or_insert(1);
            *count += 1;
            scenario.name = format!("{name} #{count}");
        }
    }
}

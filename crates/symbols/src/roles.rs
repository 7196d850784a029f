//! Classifies each call stack by whether it belongs to a test or a benchmark, or to the harness
//! that runs it.
//!
//! A harness's private functions may change in any release, so none is listed here. A probe (a
//! small program of boxscore's) runs known tests or benchmarks, called cases, under the user's own
//! harness, and [`Reader::learn`] notes which of the harness's lines led to those cases and to
//! nothing else.

use std::collections::BTreeSet;
use std::fmt;

use boxscore_format::recording::{Call, Recording, Stack};

use crate::reader::Reader;
use crate::symbol::Symbol;
use crate::workspace::Home;

/// A position in the source: a function's name, a line and a column.
pub type Spot = (String, Option<u32>, Option<u32>);

/// Which lines of a harness run cases (tests or benchmarks), as learnt from a run of known cases.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Harness {
    /// The name of the harness's crate. With `None`, no stack counts as the harness's.
    pub crate_name: Option<String>,
    /// Whether the harness also runs user code that is not measured, such as a benchmark's setup.
    pub has_setup: bool,
    /// The harness's lines that lead only to a test or to a benchmark's timed routine.
    pub case: BTreeSet<Spot>,
    /// The harness's lines that lead only to a loop in which a benchmark times itself.
    pub own_loop: BTreeSet<Spot>,
    /// The harness's lines that lead to its own work or to a benchmark's setup.
    pub other: BTreeSet<Spot>,
    /// The harness's files that call a test or a timed routine directly.
    pub calling_files: BTreeSet<String>,
    /// The crates that the harness uses for its own work.
    pub helpers: BTreeSet<String>,
}

/// What a stack was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Starting a thread, or the harness's own work, or a benchmark's setup.
    Harness,
    /// The test, or the timed routine.
    Case,
    /// A loop in which a benchmark times itself, with any setup that is inside it.
    OwnLoop,
    /// Work on a thread that the harness does not run.
    OtherThread,
}

/// The reason that a test's or a benchmark's allocations cannot be separated from its harness's.
#[derive(Debug)]
pub enum Unclear {
    /// No frame is on a known line of the harness, so its debug information must be missing.
    NoLines,
    /// The harness ran the user's code from this function, on a line that boxscore does not know.
    UnknownCall(String),
}

impl fmt::Display for Unclear {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unclear::NoLines => out.write_str(
                "its harness has no debug information that can be read, so a case cannot be told from it. \
                Link it without stripping, and without compressing debug sections",
            ),
            Unclear::UnknownCall(function) => write!(
                out,
                "its harness calls it from {function}, where a routine cannot be told from its setup. \
                Leave it out with --skip, or measure it in a suite"
            ),
        }
    }
}

impl std::error::Error for Unclear {}

impl Reader {
    /// Adds to `harness` what a recording of known cases shows. The recorded program must have
    /// allocated in each of the [`Harness::PROBE_FUNCTIONS`].
    pub fn learn(&mut self, harness: &mut Harness, recording: &Recording) {
        let table = self.table_for(recording);
        let [case, own_loop, direct] = Harness::PROBE_FUNCTIONS;
        for stack in &recording.stacks {
            let ids = table.whole_stack(stack.call, recording);
            let symbols = Vec::from_iter(ids.iter().map(|&id| table.get(id)));
            let is_under = |name: &str| symbols.iter().any(|symbol| symbol.frame.function == name);
            let own = Vec::from_iter(symbols.iter().filter(|symbol| harness.has(symbol)));
            let spots = own.iter().map(|symbol| spot(symbol));
            if is_under(case) {
                harness.case.extend(spots);
                let caller = own.first().and_then(|symbol| symbol.frame.file.clone());
                harness.calling_files.extend(caller);
            } else if is_under(own_loop) {
                harness.own_loop.extend(spots);
            } else if !is_under(direct) {
                harness.other.extend(spots);
                let crates = symbols.iter().filter_map(|symbol| crate_of(symbol));
                harness.helpers.extend(crates.map(String::from));
            }
        }
        harness.case = &harness.case - &harness.other;
        harness.own_loop = &(&harness.own_loop - &harness.other) - &harness.case;
    }

    /// What each stack of a test's or a benchmark's process was doing.
    pub fn roles(
        &mut self,
        recording: &Recording,
        harness: &Harness,
    ) -> Result<Vec<Role>, Unclear> {
        let table = self.table_for(recording);
        if harness.crate_name.is_none() {
            return Ok(vec![Role::Case; recording.stacks.len()]);
        }
        // The `Progress` at each call, indexed by the call's id. A call is listed after its caller,
        // so one pass is enough.
        let mut progress_at = vec![Progress::default()];
        for &call in &recording.calls {
            let mut progress = progress_at[call.outer as usize];
            if call.address == Call::CUT {
                // The stack was too deep to record in full. Only a test's or a benchmark's own code
                // goes that deep, so the missing frames are not counted as the harness's.
                progress.role = Some(Role::OtherThread);
            } else if !progress.is_settled {
                for &id in table.real_frames(call, recording).iter().rev() {
                    progress = harness.step_inwards(progress, id, table.get(id));
                }
            }
            progress_at.push(progress);
        }
        let role = |stack: &Stack| {
            let progress = progress_at[stack.call as usize];
            match progress.unknown_call.filter(|_| progress.has_left_harness) {
                Some(id) => Err(Unclear::UnknownCall(table.get(id).frame.function.clone())),
                None => Ok(progress.role.unwrap_or(Role::Harness)),
            }
        };
        recording.stacks.iter().map(role).collect()
    }

    /// For each stack, whether boxscore's library made it for its own bookkeeping. This looks up
    /// every frame, so it is slow.
    pub fn bookkeeping(&mut self, recording: &Recording) -> Vec<bool> {
        let table = self.table_for(recording);
        // Indexed by a call's id. A call is listed after its caller, so one pass is enough.
        let mut is_inside = vec![false];
        for &call in &recording.calls {
            let ids = table.real_frames(call, recording);
            let has_entered = ids.iter().any(|&id| table.get(id).is_bookkeeping);
            is_inside.push(has_entered || is_inside[call.outer as usize]);
        }
        let calls = recording.stacks.iter().map(|stack| stack.call as usize);
        calls.map(|call| is_inside[call]).collect()
    }

    /// Fails unless a frame of the recording is on a line where the harness does its own work.
    /// Every harness allocates, so only missing debug information can hide all those lines.
    pub fn check_lines(&mut self, recording: &Recording, harness: &Harness) -> Result<(), Unclear> {
        let table = self.table_for(recording);
        let is_known = |&call: &Call| {
            let ids = table.real_frames(call, recording);
            let mut spots = ids.iter().map(|&id| spot(table.get(id)));
            spots.any(|spot| harness.other.contains(&spot))
        };
        let has_lines = harness.crate_name.is_none() || recording.calls.iter().any(is_known);
        has_lines.then_some(()).ok_or(Unclear::NoLines)
    }
}

impl Harness {
    /// The functions that allocate in the probe, a program of known cases: one is a case, one is a
    /// loop that times itself, and one is a case's direct call of the system's allocator. Any stack
    /// of the probe that has none of them is the harness's.
    pub const PROBE_FUNCTIONS: [&str; 3] = [
        "boxscore_probe::case",
        "boxscore_probe::own_loop",
        "boxscore_probe::direct",
    ];

    fn has(&self, symbol: &Symbol) -> bool {
        // A user's own crate may be called `test` too.
        let crate_name = crate_of(symbol);
        symbol.home != Home::Own && crate_name.is_some() && crate_name == self.crate_name.as_deref()
    }

    /// Updates `progress` with the next frame inwards. The harness's innermost frame decides
    /// whether the stack is a case's or the harness's.
    fn step_inwards(&self, mut progress: Progress, id: u32, symbol: &Symbol) -> Progress {
        progress.is_settled |= symbol.route.is_some();
        if progress.is_settled {
            return progress;
        }
        if ["main", "_start"].contains(&symbol.frame.function.as_str()) {
            // The main thread is the harness's own.
            progress.role = Some(Role::Harness);
        }
        if self.has(symbol) {
            return self.at_own_frame(symbol, id);
        }
        // If the binary has boxscore's library, every thread starts in a frame of boxscore's. That
        // frame, like std's, does not show that the thread has begun its work.
        let is_plumbing = matches!(symbol.home, Home::Std | Home::Boxscore);
        let is_beyond_std = !is_plumbing && symbol.is_rust && symbol.path.is_some();
        let is_helper = crate_of(symbol).is_some_and(|name| self.helpers.contains(name));
        progress.has_left_harness |= symbol.home == Home::Own || (is_beyond_std && !is_helper);
        if progress.role.is_none() && (is_beyond_std || symbol.is_start) {
            progress.role = Some(Role::OtherThread);
        }
        // Once the user's own code runs in a case, all further frames belong to that case. On
        // another thread, a benchmark's harness could still be called, so the search goes on there.
        progress.is_settled = symbol.home == Home::Own
            && (progress.role == Some(Role::Case)
                || (progress.role == Some(Role::OtherThread) && !self.has_setup));
        progress
    }

    fn at_own_frame(&self, symbol: &Symbol, id: u32) -> Progress {
        let spot = spot(symbol);
        let role = if self.case.contains(&spot) {
            Role::Case
        } else if self.own_loop.contains(&spot) {
            Role::OwnLoop
        } else {
            Role::Harness
        };
        let file = symbol.frame.file.as_ref();
        let calls_cases = file.is_some_and(|file| self.calling_files.contains(file));
        let is_unknown = role == Role::Harness && !self.other.contains(&spot);
        Progress {
            role: Some(role),
            is_settled: role == Role::Case && !self.has_setup,
            unknown_call: (self.has_setup && calls_cases && is_unknown).then_some(id),
            has_left_harness: false,
        }
    }
}

/// The state of classifying one stack, after its frames from the outermost down to a given call.
#[derive(Clone, Copy, Default)]
struct Progress {
    role: Option<Role>,
    /// Whether `role` is final, so that the frames further in need not be looked up.
    is_settled: bool,
    /// The symbol of the harness's innermost frame so far, if that frame is in a file that calls
    /// cases, but on a line that the probe never saw.
    unknown_call: Option<u32>,
    /// Whether the harness's innermost frame has led to code that is not std's, and not in a crate
    /// that the harness itself uses.
    has_left_harness: bool,
}

fn spot(symbol: &Symbol) -> Spot {
    let frame = &symbol.frame;
    (frame.function.clone(), frame.line, symbol.column)
}

fn crate_of(symbol: &Symbol) -> Option<&str> {
    let (name, _) = symbol.frame.function.split_once("::")?;
    Some(name)
}

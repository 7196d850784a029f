//! Reads the roll, the file in which all of a program's processes report their starts and ends. It
//! tells which processes there were, how each ended, and which were not recorded.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use boxscore_format::recording::roll::{self, Event, Head, Kind};
use boxscore_format::results::Ended;

use super::gap::Gap;
use super::process::Process;

/// The most reasons for missing allocations that are kept.
const MOST_GAPS: usize = 100;

pub struct Roll {
    folder: PathBuf,
    file: File,
    /// How much of the file has been read.
    read: u64,
    head: Head,
    /// The processes that have begun to record, by the order in which they began.
    processes: BTreeMap<u64, Process>,
    begun: u64,
    by_id: HashMap<u32, State>,
    gaps: BTreeSet<Gap>,
}

/// What is known about one process id.
#[derive(Default)]
struct State {
    /// The key in `processes` of the latest program that recorded under this id.
    serial: Option<u64>,
    /// The gap to report if the program that was announced under this id never begins to record.
    /// `None` while no program is expected.
    awaited: Option<Box<Gap>>,
    is_reaped: bool,
}

impl Roll {
    pub(super) fn create(folder: &Path) -> io::Result<Roll> {
        let mut file = File::create_new(folder.join(roll::FILE))?;
        file.write_all(&[0; Head::BYTES])?;
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))?;
        Ok(Roll {
            folder: folder.into(),
            file,
            read: Head::BYTES as u64,
            head: Head::default(),
            processes: BTreeMap::new(),
            begun: 0,
            by_id: HashMap::new(),
            gaps: BTreeSet::new(),
        })
    }

    /// Reads the events that processes have reported since the last call.
    pub fn update(&mut self) -> Result<()> {
        // A forked child reports its start before it lowers `head.forks`, so the head is read
        // first. Otherwise a child could be missed in both places.
        let mut head = [0; Head::BYTES];
        self.file.rewind()?;
        self.file.read_exact(&mut head)?;
        self.head = Head::parse(head);

        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(self.read))?;
        self.file.read_to_end(&mut bytes)?;
        for written in bytes.split_inclusive(|&byte| byte == Event::END) {
            if let Some(event) = written.strip_suffix(&[Event::END]) {
                self.read += written.len() as u64;
                Event::parse(event).inspect(|event| self.take_in(event));
            }
        }
        Ok(())
    }

    fn take_in(&mut self, event: &Event<'_>) {
        let id = event.process;
        let path = PathBuf::from(&*String::from_utf8_lossy(event.path));
        let unrecorded = |path| match event.number {
            0 => Box::new(Gap::Unrecorded(path)),
            _ => Box::new(Gap::Cleared(path)),
        };
        match event.kind {
            Kind::Began => self.begin(id, event.number),
            Kind::Execs => self.state_of_living(id).awaited = Some(unrecorded(path)),
            Kind::Stayed => self.state_of_living(id).awaited = None,
            Kind::Spawned => {
                // The child may have begun to record before its parent reported starting it.
                let state = self.by_id.entry(id).or_default();
                if state.serial.is_none() {
                    state.awaited = Some(unrecorded(path));
                }
            }
            Kind::Exited => self.end_latest(id, Ended::Code(event.number)),
            Kind::Reaped => self.reap(id, ended(event.number)),
            Kind::LostShell => self.add_gap(Gap::Cleared("sh".into())),
            Kind::DeepBound => self.add_gap(Gap::DeepBound(path)),
        }
    }

    /// The state of the living process with this id. The system reuses an id once its process has
    /// been reaped, so the state of a reaped process is cleared first.
    fn state_of_living(&mut self, id: u32) -> &mut State {
        let state = self.by_id.entry(id).or_default();
        if state.is_reaped {
            *state = State::default();
        }
        state
    }

    fn begin(&mut self, id: u32, turn: i32) {
        let serial = self.begun;
        self.begun += 1;
        let state = self.state_of_living(id);
        state.awaited = None;
        let earlier = state.serial.replace(serial);
        if let Some(earlier) = earlier.and_then(|earlier| self.processes.get_mut(&earlier)) {
            earlier.ended.get_or_insert(Ended::Exec);
        }
        let process = Process {
            serial,
            id,
            ended: None,
            path: self.folder.join(format!("{id}-{turn}")),
        };
        self.processes.insert(serial, process);
    }

    /// Notes that a process has ended, as seen by its parent or by boxscore.
    pub fn reap(&mut self, id: u32, ended: Ended) {
        let was_killed = matches!(ended, Ended::Signal(_));
        let is_unknown = self.by_id.get(&id).is_none_or(|state| state.is_reaped);
        // A process that never reported its start is a gap, unless it may be a forked child that
        // was killed before it could report.
        if is_unknown && !(was_killed && self.head.forks > 0) {
            self.add_gap(Gap::Unannounced);
        }
        let state = self.state_of_living(id);
        state.is_reaped = true;
        match state.awaited.take() {
            Some(gap) => {
                if !(was_killed && gap.is_only_late()) {
                    self.add_gap(*gap);
                }
                self.end_latest(id, Ended::Exec);
            }
            None => self.end_latest(id, ended),
        }
    }

    fn end_latest(&mut self, id: u32, ended: Ended) {
        let serial = self.by_id.get(&id).and_then(|state| state.serial);
        if let Some(process) = serial.and_then(|serial| self.processes.get_mut(&serial)) {
            process.ended = Some(ended);
        }
    }

    fn add_gap(&mut self, gap: Gap) {
        if self.gaps.len() < MOST_GAPS {
            self.gaps.insert(gap);
        }
    }

    /// The processes that have begun to record, in the order that they began.
    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.processes.values()
    }

    /// Forgets a process that has ended, and deletes its files.
    pub fn forget(&mut self, process: &Process) {
        self.processes.remove(&process.serial);
        process.remove_file();
    }

    /// Whether a process has been forked or started, and may yet begin to record.
    pub fn is_expecting(&self) -> bool {
        let is_starting =
            |(&id, state): (&u32, &State)| state.awaited.is_some() && super::system::is_alive(id);
        self.head.forks > 0 || self.by_id.iter().any(is_starting)
    }

    /// What is missing from the recordings. Once the run `is_over`, that includes each program that
    /// was announced but never began to record.
    pub fn gaps(&self, is_over: bool) -> Vec<Gap> {
        let awaited = self.by_id.values().filter(|_| is_over);
        let mut gaps = self.gaps.clone();
        let awaited = awaited.filter_map(|state| state.awaited.as_deref());
        gaps.extend(awaited.filter(|gap| !gap.is_only_late()).cloned());
        if self.head.error != 0 {
            // A process failed to write its files. That explains why processes are missing for no
            // known reason, so one gap for the error replaces their gaps.
            gaps.retain(|gap| !matches!(gap, Gap::Unrecorded(_) | Gap::Unannounced));
            gaps.insert(Gap::Unwritten(self.head.error));
        }
        Vec::from_iter(gaps)
    }
}

/// How a process ended, from the status that `wait` gave.
fn ended(status: i32) -> Ended {
    match status & 0x7f {
        0 => Ended::Code(status >> 8 & 0xff),
        signal => Ended::Signal(signal),
    }
}

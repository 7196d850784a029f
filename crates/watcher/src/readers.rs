//! Caches two things for each recorded program: the reader of its debug information, and whether
//! the recorder can see all of its allocations.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use boxscore_format::recording::Recording;
use boxscore_symbols::Reader;

use super::allocator;
use super::binary::Binary;
use super::folder::Way;
use super::results::Sorting;
use super::subject::Subject;

#[derive(Default)]
pub(super) struct Readers {
    by_path: HashMap<PathBuf, Known>,
    /// The program whose debug information is being read ahead of time, and the thread doing so.
    warming: Option<(PathBuf, JoinHandle<Known>)>,
}

pub(super) struct Known {
    pub(super) reader: Reader,
    pub(super) sorting: Sorting,
    /// Why the program's allocations cannot all be seen, if they cannot.
    pub(super) hidden: Option<String>,
}

impl Known {
    fn new(path: &Path, subject: &Subject) -> Known {
        let (is_subject, is_preloaded) = (subject.is_at(path), subject.way == Way::Preloaded);
        let binary = Binary::open(path).ok().filter(|_| is_preloaded);
        let sorting = match &binary {
            Some(binary) if !binary.is_rust() => Sorting::AllOwn,
            _ => Sorting::ByStack,
        };
        // The allocator of the program that the user asked for was checked before it ran.
        let unchecked = binary.filter(|_| !is_subject);
        let refusal = unchecked.and_then(|binary| allocator::check(&binary, None).err());
        let workspace = is_subject.then(|| subject.workspace.clone());
        Known {
            reader: boxscore_builder::reader(workspace.unwrap_or_default()),
            sorting,
            hidden: refusal.map(|error| error.to_string()),
        }
    }
}

impl Readers {
    /// Looks up the frames of an unfinished recording on another thread, while the program still
    /// runs. This fills the reader's caches, so that the final recording takes less time.
    pub(super) fn warm_up(&mut self, recording: Recording, subject: &Subject) {
        if matches!(&self.warming, Some((_, thread)) if !thread.is_finished()) {
            return;
        }
        let path = recording.program().to_owned();
        let mut known = self.take(&path, subject);
        let thread = std::thread::spawn(move || {
            known.reader.resolve(vec![recording]);
            known
        });
        self.warming = Some((path, thread));
    }

    pub(super) fn of(&mut self, path: &Path, subject: &Subject) -> &mut Known {
        let known = self.take(path, subject);
        self.by_path.entry(path.into()).or_insert(known)
    }

    fn take(&mut self, path: &Path, subject: &Subject) -> Known {
        if let Some((_, thread)) = self.warming.take_if(|(warming, _)| warming == path) {
            return thread.join().expect("a reader does not panic");
        }
        let known = self.by_path.remove(path);
        known.unwrap_or_else(|| Known::new(path, subject))
    }
}

//! What is known about each program's file.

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
    /// The program whose reader is reading its debug information on another thread.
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
        let (reader, sorting) = subject.reader_for(path);
        // The subject was checked before it ran.
        let is_unchecked = subject.way == Way::Preloaded && !subject.is_at(path);
        let binary = Binary::open(path).ok().filter(|_| is_unchecked);
        let refusal = binary.and_then(|binary| allocator::check(&binary, None).err());
        Known {
            reader,
            sorting,
            hidden: refusal.map(|error| error.to_string()),
        }
    }
}

impl Readers {
    /// Names the frames of an early recording while the program runs, so that naming those of the
    /// final recording takes less time.
    pub(super) fn warm_up(&mut self, recording: Recording, subject: &Subject) {
        let path = recording.program().to_owned();
        let is_busy = self
            .warming
            .as_ref()
            .is_some_and(|(_, it)| !it.is_finished());
        if is_busy {
            return;
        }
        self.of(&path, subject);
        let mut known = self.by_path.remove(&path).expect("it has just been added");
        let thread = std::thread::spawn(move || {
            known.reader.resolve(vec![recording]);
            known
        });
        self.warming = Some((path, thread));
    }

    pub(super) fn of(&mut self, path: &Path, subject: &Subject) -> &mut Known {
        if let Some((path, thread)) = self.warming.take_if(|(warming, _)| warming == path) {
            let known = thread.join().expect("a reader does not panic");
            self.by_path.insert(path, known);
        }
        self.by_path
            .entry(path.into())
            .or_insert_with(|| Known::new(path, subject))
    }
}

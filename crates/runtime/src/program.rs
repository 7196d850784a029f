//! Records a whole program into a file, from before `main` until it dies.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use boxscore_format::recording::journal::Event;
use boxscore_format::recording::roll::Kind;
#[cfg(glibc)]
use boxscore_format::recording::snapshot::OF_CASE_FILE;
use boxscore_format::recording::{activity::EXTENSION, activity::WANTED_FILE, file};

use crate::book::{Book, RecordingFile};
use crate::capture::{self, CALLS};
use crate::ledger::{Books, LEDGER, Reach};
use crate::os::{files, memory, process};
use crate::own::{self, Lock};
use crate::slot::Tag;
use crate::{activity, roll, thread};

/// What `cargo boxscore` has asked to be recorded. It asks by making files in `folder`.
struct Settings {
    folder: PathBuf,
    has_journal: bool,
    is_sampling: bool,
    is_timed: bool,
}

impl Settings {
    fn read(folder: PathBuf) -> Settings {
        Settings {
            has_journal: folder.join(file::JOURNAL_FILE).exists(),
            is_sampling: folder.join(file::SAMPLING_FILE).exists(),
            is_timed: folder.join(WANTED_FILE).exists(),
            folder,
        }
    }
}

/// The settings are read before `main`, and a forked child keeps them.
static SETTINGS: OnceLock<Settings> = OnceLock::new();

struct Running {
    tag: Tag,
    book: Arc<Book>,
}

/// The recording in progress. It is locked only at the start, at a fork and when a harness
/// announces a case.
static RUNNING: Lock<Option<Running>> = Lock::new(None);

/// A flag that shares its memory pages with nothing else, so that a fork can wipe those pages.
#[cfg_attr(glibc, repr(C, align(65536)))]
struct Pages(AtomicBool);

/// Whether this process is being recorded. With glibc, the system clears this flag in every forked
/// child. So even a child that skips the fork handlers, as a child of `_Fork` does, never writes to
/// its parent's file.
static IS_RECORDING: Pages = Pages(AtomicBool::new(false));

#[inline(always)]
pub(crate) fn is_recording() -> bool {
    IS_RECORDING.0.load(Relaxed)
}

/// Starts to record, into `folder`, the calls that reach the `malloc` module.
pub fn record_into(folder: PathBuf) {
    // SAFETY: all zeros is a cleared flag, and nothing else lies in its pages.
    unsafe { memory::wipe_on_fork(&IS_RECORDING) };
    // Opening fails if this process has outlived `cargo boxscore`, since the folder is then gone.
    if own::uncounted(|_| roll::open(&folder)).is_err() {
        return;
    }
    capture::prepare();
    CALLS.lock().note_start_of_program();
    let settings = SETTINGS.get_or_init(|| own::uncounted(|_| Settings::read(folder)));
    start(settings);
    own::uncounted(|_| {
        #[cfg(glibc)]
        follow_heap_and_cases(settings);
        process::at_fork(before_fork, nothing, in_child);
    });
}

/// Starts to take heap snapshots, and to notice each test case's start, if `settings` asks for
/// that.
#[cfg(glibc)]
fn follow_heap_and_cases(settings: &Settings) {
    use crate::{announcements, snapshot};

    /// Notes that the harness has announced a case, and that its output is now `length` bytes long.
    fn note_in_journal(length: Option<u64>) {
        let Some(length) = length else { return };
        if let Some(running) = RUNNING.lock().as_ref().filter(|_| is_recording()) {
            running.book.note(Event::Announced(length));
            running.book.note(now());
        }
    }

    let book = RUNNING
        .lock()
        .as_ref()
        .map(|running| Arc::clone(&running.book));
    if let Some(book) = book {
        snapshot::start(&settings.folder, Arc::clone(book.owners()));
    }
    if settings.has_journal {
        announcements::listen(note_in_journal);
    } else if snapshot::is_on() && settings.folder.join(OF_CASE_FILE).exists() {
        announcements::listen(|_| snapshot::forget_peak());
    }
}

fn now() -> Event {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    Event::Time(since_epoch.as_micros() as u64)
}

fn start(settings: &Settings) {
    let Some(attached) = thread::attach() else {
        return;
    };
    let mut running = RUNNING.lock();
    let Ok(recording) = new_file(settings).inspect_err(roll::report_loss) else {
        return;
    };
    let book = Book::in_file(recording, settings.has_journal);
    let book = Arc::new(book.sampling(settings.is_sampling));
    if settings.has_journal {
        book.note(now());
    }
    let books = Books::Existing(&book, 0);
    let tag = LEDGER.lock().open(attached.holder, Reach::Process, books);
    IS_RECORDING.0.store(true, Relaxed);
    *running = Some(Running { tag, book });
}

/// Creates this process's recording, named `{id}-{count}`. A process keeps its id across `exec`, so
/// `count` distinguishes the recordings of the programs that it runs.
fn new_file(settings: &Settings) -> std::io::Result<RecordingFile> {
    let id = std::process::id();
    let mut count = 0;
    let path = loop {
        let path = settings.folder.join(format!("{id}-{count}"));
        match files::create_for_any_user(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => count += 1,
            created => break created.map(|()| path)?,
        }
    };
    let activity_path = path.with_extension(EXTENSION);
    let recording = RecordingFile::new(path)?;
    if settings.is_timed {
        // If this fails, the profile is still complete, and only lacks timings.
        _ = activity::start(&activity_path);
    }
    roll::report(Kind::Began, id, count, &[]);
    Ok(recording)
}

extern "C" fn before_fork() {
    roll::count_forks(1);
}

extern "C" fn in_child() {
    start_in_child();
    roll::count_forks(-1);
}

extern "C" fn nothing() {}

/// Moves the child of a fork to a recording of its own. Until then it shares its parent's file.
fn start_in_child() {
    let mut running = RUNNING.lock();
    let (Some(Running { tag, book }), Some(settings)) = (running.take(), SETTINGS.get()) else {
        return;
    };
    IS_RECORDING.0.store(false, Relaxed);
    activity::stop();
    LEDGER.lock().discard(tag);
    drop(book);
    drop(running);
    start(settings);
}

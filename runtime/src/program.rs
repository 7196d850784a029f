//! Records a whole program into a file, from before `main` until it dies.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use boxscore_format::recording::file;
use boxscore_format::recording::roll::Kind;

use crate::book::{Book, RecordingFile};
use crate::capture::{self, CALLS};
use crate::ledger::{LEDGER, Plan, Reach};
use crate::os::{files, process};
use crate::own::{self, Lock};
use crate::slot::Tag;
use crate::{roll, thread};

struct Settings {
    folder: PathBuf,
    is_preloaded: bool,
    has_exclusions: bool,
}

struct Running {
    settings: Settings,
    tag: Tag,
    book: Arc<Book>,
}

/// It is locked only at the start, at a fork and at the exit.
static RUNNING: Lock<Option<Running>> = Lock::new(None);

/// Only the build that `cargo boxscore` makes registers this, so no other build
/// of a program can be made to write a recording.
#[cfg(boxscore_unmerged)]
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(
    all(unix, not(target_vendor = "apple")),
    unsafe(link_section = ".init_array")
)]
static BEFORE_MAIN: extern "C" fn() = start_installed;

/// A flag with whole pages to itself.
#[cfg_attr(glibc, repr(C, align(65536)))]
struct Pages(AtomicBool);

/// The system clears it in every child. So one that skips the fork handlers, as that of `_Fork`
/// does, never writes to its parent's file.
static IS_PRELOADED: Pages = Pages(AtomicBool::new(false));

/// Whether the malloc family is being recorded.
#[cfg(glibc)]
#[inline(always)]
pub(crate) fn is_preloaded() -> bool {
    IS_PRELOADED.0.load(Relaxed)
}

/// For a program that has the allocator line.
#[cfg(boxscore_unmerged)]
extern "C" fn start_installed() {
    start_if_asked(file::INSTALLED_VARIABLE, false);
}

/// Starts to record what the `malloc` module is told, if the environment names a folder for that.
pub fn start_preloaded() {
    #[cfg(glibc)]
    // SAFETY: all zeros is a cleared flag, and nothing else lies in its pages.
    unsafe {
        crate::os::memory::wipe_on_fork(&IS_PRELOADED)
    };
    start_if_asked(file::PRELOADED_VARIABLE, true);
}

fn start_if_asked(variable: &str, is_preloaded: bool) {
    let Some(folder) = own::uncounted(|_| std::env::var_os(variable)) else {
        return;
    };
    let folder = PathBuf::from(folder);
    // The folder has gone if this process outlived the run.
    if own::uncounted(|_| roll::open(&folder)).is_err() {
        return;
    }
    capture::prepare();
    CALLS.lock().note_start_of_program();
    let has_exclusions = own::uncounted(|_| read_exclusions(&folder));
    start(Settings {
        folder,
        is_preloaded,
        has_exclusions,
    });
    own::uncounted(|_| process::at_fork(before_fork, nothing, in_child));
}

/// Returns whether there are any.
fn read_exclusions(folder: &Path) -> bool {
    let Ok(bytes) = std::fs::read(folder.join(file::EXCLUDED_FILE)) else {
        return false;
    };
    let words = bytes
        .chunks_exact(size_of::<u64>())
        .flat_map(TryInto::try_into);
    capture::exclude(words.map(u64::from_ne_bytes).collect());
    true
}

fn start(settings: Settings) {
    let Some(attached) = thread::attach() else {
        return;
    };
    let mut running = RUNNING.lock();
    let Ok(recording) = new_file(&settings.folder).inspect_err(roll::report_loss) else {
        return drop(settings);
    };
    let book = Arc::new(Book::in_file(
        recording,
        settings.is_preloaded,
        settings.has_exclusions,
    ));
    let plan = Plan {
        reach: Reach::Process,
        wants_book: false,
        continues: Some((&book, 0)),
    };
    let tag = LEDGER.lock().open(attached.holder, plan);
    IS_PRELOADED.0.store(settings.is_preloaded, Relaxed);
    *running = Some(Running {
        settings,
        tag,
        book,
    });
}

/// A process keeps its number when it runs another program, so a second number follows it.
fn new_file(folder: &Path) -> std::io::Result<RecordingFile> {
    let id = std::process::id();
    let mut count = 0;
    let path = loop {
        let path = folder.join(format!("{id}-{count}"));
        match files::create_for_any_user(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => count += 1,
            created => break created.map(|()| path)?,
        }
    };
    let recording = RecordingFile::new(path)?;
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

/// The child of a fork shares its parent's file, so it must leave it at once.
fn start_in_child() {
    let mut running = RUNNING.lock();
    let Some(Running {
        settings,
        tag,
        book,
    }) = running.take()
    else {
        return;
    };
    IS_PRELOADED.0.store(false, Relaxed);
    LEDGER.lock().discard(tag);
    drop(book);
    drop(running);
    start(settings);
}

//! A worker's end of [`boxscore_format::protocol`].

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use boxscore_format::protocol::{self, Event, Job};
use boxscore_format::results::Build;
use boxscore_runtime::Own;
use boxscore_runtime::os::process;

pub(crate) struct Worker {
    pub(super) job: Job,
    events: File,
    /// Whether a scenario is running or the worker has failed. If so, exiting sends no `Finished`.
    pub(super) is_busy: AtomicBool,
    /// Whether a scenario has run in this process itself, and not in a fork of it. No other
    /// scenario may then run here, since the first may have left state behind.
    pub(super) is_spent: AtomicBool,
    /// Whether a scenario was skipped because of `is_spent`, and so needs a new worker.
    pub(super) has_more: AtomicBool,
}

impl Worker {
    /// This process's worker. `None` unless a runner started this process with a job.
    pub(crate) fn of_this_process() -> Option<&'static Worker> {
        static WORKER: LazyLock<Option<Worker>> = LazyLock::new(Worker::take_job);
        WORKER.as_ref()
    }

    /// This process's worker, if a runner started it with a job. criterion owns `main`, so this
    /// also arranges to send `Finished` as the process exits.
    #[cfg(feature = "criterion")]
    pub(crate) fn inside_criterion() -> Option<&'static Worker> {
        static AT_EXIT: std::sync::Once = std::sync::Once::new();

        extern "C" fn finish() {
            if let Some(worker) =
                Worker::of_this_process().filter(|worker| !worker.is_busy.load(Relaxed))
            {
                worker.finish();
            }
        }

        let worker = Worker::of_this_process()?;
        AT_EXIT.call_once(|| process::at_exit(finish));
        Some(worker)
    }

    fn take_job() -> Option<Worker> {
        // `cargo boxscore` recognises a suite by finding this text in its binary. The number in the
        // text is the protocol's version.
        const { assert!(protocol::VERSION == 2) };
        std::hint::black_box("boxscore-suite-format:2:");

        let folder = PathBuf::from(std::env::var_os(protocol::FOLDER_VARIABLE)?);
        let job_file = folder.join(protocol::JOB_FILE);
        let job = serde_json::from_slice(&fs::read(&job_file).ok()?).ok()?;
        fs::remove_file(job_file).ok()?;
        let events = folder.join(protocol::EVENTS_FILE);
        let worker = Worker {
            job,
            events: File::options().append(true).open(events).ok()?,
            is_busy: AtomicBool::new(false),
            is_spent: AtomicBool::new(false),
            has_more: AtomicBool::new(false),
        };
        process::end_with_parent();
        worker.send(&Event::Hello(Build {
            target: env!("BOXSCORE_TARGET").into(),
            toolchain: env!("BOXSCORE_TOOLCHAIN").into(),
            ..Build::default()
        }));
        Some(worker)
    }

    /// Sends `event` to the runner. The allocations made in sending it are not measured.
    pub(super) fn send(&self, event: &Event) {
        let line =
            Own::new(|| serde_json::to_string(event).expect("events have only plain keys") + "\n");
        if let Err(error) = line.with(|line| (&self.events).write_all(line.as_bytes())) {
            eprintln!("cannot write to the folder for temporary files: {error}");
            std::process::abort();
        }
    }

    pub(super) fn finish(&self) {
        self.send(&Event::Finished {
            has_more: self.has_more.load(Relaxed),
        });
    }

    /// Sends `event`, which says why the worker cannot go on, and exits with code 2.
    pub(super) fn give_up(&self, event: &Event) -> ! {
        self.is_busy.store(true, Relaxed);
        self.send(event);
        std::process::exit(2)
    }
}

//! Starts a child process, waits for it, and kills it when its handle is dropped.

use std::io;
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use boxscore_format::results::Ended;
use boxscore_runtime::os::process::kill;

use super::janitor::Janitor;

/// The ids of the running children, and the helper process that kills them if this process dies
/// first. As for `kill`, a negative id stands for a process group.
static RUNNING: Mutex<(Vec<i64>, Option<Janitor>)> = Mutex::new((Vec::new(), None));

/// A child process, which is killed when this handle is dropped.
pub struct Process {
    id: u32,
    /// The process's id for `kill`, which is negative if the process leads a group.
    target: i64,
    ending: Receiver<io::Result<ExitStatus>>,
    has_ended: bool,
    /// Its standard output, if that is piped.
    pub stdout: Option<ChildStdout>,
    /// Its standard error, if that is piped.
    pub stderr: Option<ChildStderr>,
}

impl Process {
    /// Starts `command` in a process group of its own, so that the processes that it starts are
    /// killed with it.
    pub fn start(command: &mut Command) -> io::Result<Process> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Ok(Process::watch(command.spawn()?, cfg!(unix)))
    }

    /// Starts `command` in this process's group, so that it has the terminal and its signals.
    pub fn start_in_foreground(command: &mut Command) -> io::Result<Process> {
        Ok(Process::watch(command.spawn()?, false))
    }

    fn watch(mut child: Child, leads_group: bool) -> Process {
        let id = child.id();
        let target = if leads_group {
            -i64::from(id)
        } else {
            id.into()
        };
        change_running(|running| running.push(target));
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        let (sender, ending) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));
        Process {
            id,
            target,
            ending,
            has_ended: false,
            stdout,
            stderr,
        }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// How the process ended, or `None` if it is still running after `patience`. Once this has
    /// given the status, another call is an error.
    pub fn wait(&mut self, patience: Duration) -> io::Result<Option<ExitStatus>> {
        let status = match self.ending.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            received => received.map_err(io::Error::other)?,
        };
        self.has_ended = true;
        status.map(Some)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // A process group can outlive its leader, so a group is killed even if the leader has
        // ended. A single process is killed only if it has not ended, since its id may have been
        // reused.
        if self.target < 0 || !self.has_ended {
            kill(self.target);
        }
        if !self.has_ended {
            _ = self.ending.recv();
        }
        change_running(|running| running.retain(|&target| target != self.target));
    }
}

fn change_running(change: impl FnOnce(&mut Vec<i64>)) {
    let (running, janitor) = &mut *RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    change(running);
    let janitor = janitor.get_or_insert_with(|| Janitor::start(None, None));
    janitor.doom(running);
}

/// Converts an exit status to the form that results store.
pub fn ended(status: ExitStatus) -> Ended {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ended::Signal(signal);
    }
    Ended::Code(status.code().unwrap_or(-1))
}

//! Cleans up after a process that was killed.
//!
//! `SIGKILL` cannot be caught, so another process, the janitor, does the cleaning up. It is a shell
//! that reads a pipe from this process. However this process ends, the system closes the pipe, and
//! the janitor then kills this process's children or removes its folder.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// The janitor's shell script. Each line of input is the full list of processes to kill, so only
/// the last line counts. `$1` is the folder to remove. The removal is tried twice, since a process
/// may still be writing to the folder as it dies.
const SCRIPT: &str = r#"
while read -r line; do doomed=$line; done
[ -z "$doomed" ] || kill -s KILL -- $doomed
[ -z "$1" ] || rm -rf "$1" || { sleep 1; rm -rf "$1"; }
"#;

/// The shell that cleans up if this process dies. Dropping this ends the shell without any cleaning
/// up. Where no shell can be started, a janitor does nothing.
pub(super) struct Janitor(Option<Child>);

impl Janitor {
    /// Starts a shell that removes `folder` if this process dies, and holds `lock` until then.
    pub(super) fn start(folder: Option<&Path>, lock: Option<File>) -> Janitor {
        if !cfg!(unix) {
            return Janitor(None);
        }
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "boxscore-janitor"]).args(folder);
        shell.stdin(Stdio::piped()).stderr(Stdio::null());
        shell.stdout(lock.map_or_else(Stdio::null, Stdio::from));
        // A group of its own keeps Ctrl-C from reaching the shell.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        Janitor(shell.current_dir("/").spawn().ok())
    }

    /// Replaces the list of processes that the janitor kills if this process dies. As for `kill`, a
    /// negative number stands for a process group.
    pub(super) fn doom(&mut self, targets: &[i64]) {
        let line = String::from_iter(targets.iter().map(|target| format!("{target} "))) + "\n";
        if let Some(pipe) = self.0.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            _ = pipe.write_all(line.as_bytes());
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            _ = shell.kill();
            _ = shell.wait();
        }
    }
}

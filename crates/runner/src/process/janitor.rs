//! Cleans up after a process that was killed.
//!
//! `SIGKILL` cannot be caught, so the work falls to another process, the janitor. It is a shell
//! that reads a pipe from this process. However this process ends, the system closes the pipe.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Each line of input lists all that is to be killed, so only the last line counts. The removal is
/// tried twice, since a process may still be writing to the folder as it dies.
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

    /// Replaces the list of what to kill. As for `kill`, a negative number is a group.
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

//! Runs a program in the foreground, so that signals reach it as they would without boxscore.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use boxscore_format::results::Ended;
use boxscore_runner::process::{Process, ended};

/// Waits for `command` to end. `meanwhile` gets its process number, and says how
/// long to wait before it is called again. Returns that number too.
pub fn run(
    command: &mut Command,
    mut meanwhile: impl FnMut(u32) -> Duration,
) -> Result<(u32, Ended)> {
    let mut program = Process::start_in_foreground(command)
        .with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let id = program.id();
    let _relay = Relay::to(id)?;
    loop {
        if let Some(status) = program.wait(meanwhile(id))? {
            return Ok((id, ended(status)));
        }
    }
}

/// Keeps this process alive through the signals that are meant for the program,
/// and passes on those that only this one was sent.
#[cfg(unix)]
struct Relay(signal_hook::iterator::Handle);

#[cfg(unix)]
impl Relay {
    fn to(id: u32) -> Result<Relay> {
        use rustix::process::{Pid, Signal, kill_process};
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

        let program = Pid::from_raw(id as i32).context("the program has no number")?;
        let mut signals = signal_hook::iterator::Signals::new([
            SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
        ])?;
        let handle = signals.handle();
        std::thread::spawn(move || {
            let mut witness = Witness::start();
            for number in signals.forever() {
                if witness.was_signalled() {
                    witness = Witness::start();
                } else if let Some(signal) = Signal::from_named_raw(number) {
                    _ = kill_process(program, signal);
                }
            }
        });
        Ok(Relay(handle))
    }
}

#[cfg(unix)]
impl Drop for Relay {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// An idle process in this one's group. A signal that kills it went to the whole
/// group, as Ctrl-C does, so the program has had it already.
#[cfg(unix)]
struct Witness(Option<std::process::Child>);

#[cfg(unix)]
impl Witness {
    fn start() -> Witness {
        use std::process::Stdio;

        // It ends by itself when this process closes the pipe.
        let mut idler = Command::new("sh");
        idler
            .args(["-c", "ulimit -c 0; exec cat"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Witness(idler.spawn().ok())
    }

    fn was_signalled(&mut self) -> bool {
        const LOOKS: u32 = 25;

        let Some(idler) = &mut self.0 else {
            return false;
        };
        for _ in 0..LOOKS {
            if idler.try_wait().is_ok_and(|status| status.is_some()) {
                return true;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        false
    }
}

#[cfg(not(unix))]
struct Relay;

#[cfg(not(unix))]
impl Relay {
    fn to(_: u32) -> Result<Relay> {
        Ok(Relay)
    }
}

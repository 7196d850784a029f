//! Passes signals on, so that they reach a program as they would without boxscore.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use anyhow::Result;

/// Catches the signals that are meant for the profiled program, so that they do not kill boxscore.
/// Forwards each signal to the program, unless the program has received it too.
pub struct Relay {
    shared: Arc<Shared>,
    #[cfg(unix)]
    handle: signal_hook::iterator::Handle,
}

struct Shared {
    targets: Mutex<Vec<u32>>,
    /// Whether SIGINT, SIGQUIT or SIGTERM has arrived.
    is_stopping: AtomicBool,
}

impl Relay {
    /// Starts to pass this process's signals on to the process with this `id`.
    pub fn to(id: u32) -> Result<Relay> {
        let shared = Arc::new(Shared {
            targets: Mutex::new(vec![id]),
            is_stopping: AtomicBool::new(false),
        });
        // Windows sends Ctrl-C to every process of the console, so boxscore need only survive it.
        #[cfg(windows)]
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
        Ok(Relay {
            #[cfg(unix)]
            handle: pass_on(Arc::clone(&shared))?,
            shared,
        })
    }

    /// From now on, signals go to these processes.
    pub fn turn_to(&self, targets: Vec<u32>) {
        *self.shared.targets.lock().expect("no holder panics") = targets;
    }

    /// Whether SIGINT, SIGQUIT or SIGTERM has arrived. Always false on Windows.
    pub fn is_stopping(&self) -> bool {
        self.shared.is_stopping.load(SeqCst)
    }
}

#[cfg(unix)]
fn pass_on(shared: Arc<Shared>) -> Result<signal_hook::iterator::Handle> {
    use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let handle = signals.handle();
    std::thread::spawn(move || {
        let mut witness = Witness::start();
        for number in signals.forever() {
            let went_to_group = witness.was_signalled();
            if went_to_group {
                witness = Witness::start();
            }
            let targets = shared.targets.lock().expect("no holder panics");
            for target in targets.iter().filter_map(|&id| Pid::from_raw(id as i32)) {
                // A target that has left the group, as a daemon does, missed the group's signal.
                let has_had_it = went_to_group && getpgid(Some(target)) == Ok(getpgrp());
                if let Some(signal) = Signal::from_named_raw(number).filter(|_| !has_had_it) {
                    _ = kill_process(target, signal);
                }
            }
            shared
                .is_stopping
                .fetch_or([SIGINT, SIGQUIT, SIGTERM].contains(&number), SeqCst);
        }
    });
    Ok(handle)
}

#[cfg(unix)]
impl Drop for Relay {
    fn drop(&mut self) {
        self.handle.close();
    }
}

/// An idle child process that shows whether a signal was sent to boxscore's whole process group, as
/// Ctrl-C is. If the signal kills this child too, the profiled program has already received it.
#[cfg(unix)]
struct Witness(Option<std::process::Child>);

#[cfg(unix)]
impl Witness {
    fn start() -> Witness {
        use std::process::{Command, Stdio};

        // `cat` ends by itself when this process closes the pipe.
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
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        false
    }
}

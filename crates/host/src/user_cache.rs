//! The folder for what all of a user's projects share. Anything in it can be made again.

use std::path::PathBuf;

/// It may not be there yet, and may not be writable.
pub fn folder() -> Option<PathBuf> {
    let given = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(given.or_else(usual)?.join("boxscore"))
}

/// A program that root starts may become another user, and then start others.
fn usual() -> Option<PathBuf> {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        return Some("/var/cache".into());
    }
    Some(std::env::home_dir()?.join(".cache"))
}

//! The folder for what all of a user's projects share. Anything in it can be made again.

use std::path::PathBuf;

/// boxscore's folder in the user's cache. It may not be there yet, and may not be writable.
pub fn folder() -> Option<PathBuf> {
    let given = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(given.or_else(usual)?.join("boxscore"))
}

/// Root's cache is not in its home. A program that root starts may become another user, who must
/// still be able to load the preloaded library from the cache.
fn usual() -> Option<PathBuf> {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        return Some("/var/cache".into());
    }
    Some(std::env::home_dir()?.join(".cache"))
}

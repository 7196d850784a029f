//! The cache folder that all of a user's projects share. Anything in it can be made again.

use std::path::PathBuf;

/// boxscore's folder in the user's cache. It may not exist yet, and may not be writable. `None` if
/// neither `XDG_CACHE_HOME` nor a home folder is known.
pub fn folder() -> Option<PathBuf> {
    let given = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(given.or_else(usual)?.join("boxscore"))
}

/// Makes a folder in the cache that no other user can read. `None` if that is not possible.
pub fn private_folder(name: &str) -> Option<PathBuf> {
    let folder = folder()?.join(name);
    std::fs::create_dir_all(&folder).ok()?;
    #[cfg(unix)]
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).ok()?;
    Some(folder)
}

/// The default cache folder: `~/.cache`, or `/var/cache` for root. A program that root starts may
/// become another user, who must still be able to load the preloaded library from the cache.
fn usual() -> Option<PathBuf> {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        return Some("/var/cache".into());
    }
    Some(std::env::home_dir()?.join(".cache"))
}

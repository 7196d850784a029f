//! Puts the preloaded library where the loader can find it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use boxscore_builder::Executable;
use boxscore_format::recording::file::PRELOADED_LIBRARY;
use boxscore_host::scratch::suits_the_loader;
use boxscore_host::{files, hash, user_cache};

use super::binary::Binary;

#[cfg(preloads)]
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
#[cfg(not(preloads))]
const LIBRARY: &[u8] = &[];

const VARIABLE: &str = "LD_PRELOAD";

/// Whether the recorder can be preloaded on this system. `BOXSCORE_PORTABLE=1` turns that off.
pub fn is_available() -> bool {
    cfg!(preloads) && std::env::var_os("BOXSCORE_PORTABLE").is_none_or(|value| value != "1")
}

/// Whether the recorder can be preloaded into a program that cargo has built.
pub fn suits(program: &Executable, file: &Binary) -> bool {
    is_available() && program.is_native() && file.is_dynamic()
}

/// Puts the recorder's library first in `command`'s `LD_PRELOAD`.
pub(super) fn add_to(command: &mut Command, scratch: &Path) -> Result<()> {
    let mut list = OsString::from(install(scratch)?);
    let own = command.get_envs().find(|(name, _)| *name == VARIABLE);
    let own = own.and_then(|(_, value)| value).map(OsString::from);
    if let Some(others) = own.or_else(|| std::env::var_os(VARIABLE)) {
        list.push(":");
        list.push(others);
    }
    command.env(VARIABLE, list);
    Ok(())
}

/// Writes the library to the user's cache, or else to `scratch`, and returns its path. The cache is
/// preferred, since a daemon may start programs after `scratch` has been deleted.
fn install(scratch: &Path) -> Result<PathBuf> {
    static CACHED: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| write_into(&user_cache::folder()?.join(hash::of(LIBRARY))));

    let Some(path) = CACHED.clone().or_else(|| write_into(scratch)) else {
        bail!(
            "there is nowhere to put boxscore's library. Set XDG_CACHE_HOME to a folder with no space in its path"
        );
    };
    #[cfg(target_os = "linux")]
    anyhow::ensure!(
        !rustix::fs::statvfs(&path)?
            .f_flag
            .contains(rustix::fs::StatVfsMountFlags::NOEXEC),
        "{} cannot be loaded, since its folder is mounted `noexec`. Set XDG_CACHE_HOME to one that is not",
        path.display()
    );
    Ok(path)
}

fn write_into(folder: &Path) -> Option<PathBuf> {
    let path = folder.join(PRELOADED_LIBRARY);
    let is_there = || {
        std::fs::read(&path).is_ok_and(|bytes| bytes == LIBRARY)
            || files::write(&path, LIBRARY).is_ok()
    };
    (suits_the_loader(folder) && is_there()).then_some(path)
}

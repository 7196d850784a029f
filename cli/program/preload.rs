//! Puts the preloaded library where the loader can find it.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use boxscore_format::recording::file::PRELOADED_LIBRARY;

use crate::files;

#[cfg(preloads)]
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
#[cfg(not(preloads))]
const LIBRARY: &[u8] = &[];

const VARIABLE: &str = "LD_PRELOAD";

/// Whether programs can be recorded with no allocator line. `BOXSCORE_PORTABLE=1` says no.
pub fn is_available() -> bool {
    cfg!(preloads) && std::env::var_os("BOXSCORE_PORTABLE").is_none_or(|value| value != "1")
}

/// Makes `command` load the library, before any that it would have.
pub(super) fn add_to(command: &mut Command, scratch: &Path) -> Result<()> {
    let mut list = OsString::from(install(scratch)?);
    let own = command
        .get_envs()
        .find(|(name, _)| *name == VARIABLE)
        .and_then(|(_, value)| value);
    if let Some(others) = own
        .map(OsString::from)
        .or_else(|| std::env::var_os(VARIABLE))
    {
        list.push(":");
        list.push(others);
    }
    command.env(VARIABLE, list);
    Ok(())
}

/// The user's cache comes first, since a daemon may start programs long after this one has ended.
fn install(scratch: &Path) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    LIBRARY.hash(&mut hasher);
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cached = cache.map(|cache| cache.join(format!("boxscore/{:016x}", hasher.finish())));
    for folder in cached
        .into_iter()
        .chain([scratch.into()])
        .filter(|folder| suits_the_loader(folder))
    {
        let path = folder.join(PRELOADED_LIBRARY);
        if path.is_file() || files::write(&path, LIBRARY).is_ok() {
            return Ok(path);
        }
    }
    None.context("there is nowhere to put boxscore's library. Set XDG_CACHE_HOME to a folder with no space in its path")
}

/// The loader splits its list at spaces and colons.
pub(super) fn suits_the_loader(folder: &Path) -> bool {
    folder.is_absolute() && !folder.to_string_lossy().contains([' ', ':'])
}

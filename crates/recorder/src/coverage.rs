//! Saves, as the process ends, which of its basic blocks have run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8};

use boxscore_format::recording::coverage;
use boxscore_runtime::Own;
use boxscore_runtime::os::{objects, process};

use crate::environment;

// `cargo boxscore` builds this file as a crate. Here it is a module, so that cargo checks it too.
#[cfg(not(boxscore_blocks))]
#[path = "blocks.rs"]
mod boxscore_blocks;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

pub(crate) fn start() {
    if let Some(folder) = environment::variable(coverage::VARIABLE) {
        _ = FOLDER.set(folder.into());
        process::at_exit(at_exit);
    }
}

/// Saves the coverage. If that fails, the lines count as not run, so coverage is never overstated.
extern "C" fn at_exit() {
    Own::new(|| FOLDER.get().and_then(|folder| save(folder)));
}

fn save(folder: &Path) -> Option<()> {
    // SAFETY: LLVM has given these bounds. Other threads may still set flags, so those are atomic.
    let flags: &[AtomicU8] = unsafe { between(&boxscore_blocks::FLAGS) }?;
    // SAFETY: LLVM has given the bounds of this table, which never changes.
    let table: &[[usize; 2]] = unsafe { between(&boxscore_blocks::TABLE) }?;
    let program = objects::program()?;
    let folder = folder.join(coverage::folder_name(&program.path));
    std::fs::create_dir_all(&folder).ok()?;

    // Each file is written under a temporary name and then renamed, so no reader sees a part of it.
    let scratch = folder.join(format!("{}.part", std::process::id()));
    let write = |name: &str, bytes: Vec<u8>| {
        std::fs::write(&scratch, bytes).and_then(|()| std::fs::rename(&scratch, folder.join(name)))
    };
    if !folder.join(coverage::ADDRESSES).exists() {
        let in_file = |&[address, _]: &[usize; 2]| (address as u64).saturating_sub(program.bias);
        let addresses = table.iter().map(in_file).flat_map(u64::to_ne_bytes);
        write(coverage::ADDRESSES, addresses.collect()).ok()?;
    }
    let pack = |eight: &[AtomicU8]| {
        let flags = eight.iter().map(|flag| flag.load(Relaxed));
        flags.rfold(0, |bits, flag| bits << 1 | flag)
    };
    let name = format!("{}.{}", std::process::id(), coverage::FLAGS);
    write(&name, flags.chunks(8).map(pack).collect()).ok()
}

/// # Safety
///
/// The bounds are null, or those of an array of `U` that lasts for ever.
unsafe fn between<T, U>([start, end]: &[AtomicPtr<T>; 2]) -> Option<&'static [U]> {
    let [start, end] = [start, end].map(|bound| bound.load(Relaxed).cast::<U>());
    let length = (end.addr() - start.addr()) / size_of::<U>();
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, length) })
}

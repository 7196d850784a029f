//! The files in which a program's processes say which of its basic blocks have run.
//!
//! Each program has a folder. That folder holds one [`ADDRESSES`] file, and a [`FLAGS`] file for
//! each of the program's processes that exited normally.

use std::path::Path;

/// The environment variable that names the folder which holds the programs' folders.
pub const VARIABLE: &str = "BOXSCORE_COVERAGE";
/// The name of the file that lists each basic block's address in the executable, as 64-bit words.
pub const ADDRESSES: &str = "addresses";
/// The extension of a file that has one bit for each basic block, which is 1 if the block has run.
/// The bits are in the order of `ADDRESSES`, starting with the lowest bit of each byte.
pub const FLAGS: &str = "flags";

/// The name of a program's folder.
pub fn folder_name(program: &Path) -> String {
    program
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// Which of a program's code has run.
///
/// ```
/// use boxscore_format::recording::coverage::Blocks;
///
/// let addresses = [0x10_u64, 0x20].map(u64::to_ne_bytes).concat();
/// let blocks = Blocks::of(&addresses, [vec![0b01]]);
/// assert!(blocks.has_run(0x1f) && !blocks.has_run(0x20));
/// ```
pub struct Blocks(Vec<(u64, bool)>);

impl Blocks {
    /// Combines a program's `ADDRESSES` file with the `FLAGS` file of each of its processes.
    pub fn of(addresses: &[u8], flags: impl IntoIterator<Item = Vec<u8>>) -> Blocks {
        let words = addresses
            .chunks_exact(size_of::<u64>())
            .flat_map(TryInto::try_into);
        let mut all = vec![0; addresses.len().div_ceil(64)];
        for bits in flags {
            all.iter_mut()
                .zip(bits)
                .for_each(|(all, bits)| *all |= bits);
        }
        let block = |(index, word)| {
            (
                u64::from_ne_bytes(word),
                all[index / 8] >> (index % 8) & 1 == 1,
            )
        };
        let mut blocks = Vec::from_iter(words.enumerate().map(block));
        blocks.sort_unstable();
        Blocks(blocks)
    }

    /// Whether the basic block that contains `address` has run. That is taken to be the last block
    /// that starts at or before `address`.
    pub fn has_run(&self, address: u64) -> bool {
        let after = self.0.partition_point(|&(start, _)| start <= address);
        self.0[..after].last().is_some_and(|&(_, has_run)| has_run)
    }
}

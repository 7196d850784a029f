//! Names for what is kept in caches. Another build of this program may give other names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use boxscore_format::recording::Stamp;

/// A hash of `value`, as sixteen hexadecimal digits.
pub fn of(value: impl Hash) -> String {
    format!("{:016x}", number(value))
}

/// The same hash as [`of`], as a number.
pub fn number(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Like [`of`], for what only this very build of boxscore may use again.
pub fn with_this_program(value: impl Hash) -> String {
    static PROGRAM: LazyLock<Option<Stamp>> = LazyLock::new(|| {
        let file = std::env::current_exe().and_then(std::fs::metadata);
        file.ok().as_ref().map(Stamp::from)
    });
    of((*PROGRAM, value))
}

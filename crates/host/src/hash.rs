//! Hashes that serve as the names of cache entries. Another build of this program may give other
//! hashes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use boxscore_format::recording::Stamp;

/// A hash of `value`, as sixteen hexadecimal digits.
pub fn of(value: impl Hash) -> String {
    format!("{:016x}", number(value))
}

/// A hash of `value`, as a number.
pub fn number(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A hexadecimal hash of `value` and of this executable's size and modification time. It names a
/// cache entry that no other build of boxscore may use.
pub fn with_this_program(value: impl Hash) -> String {
    static PROGRAM: LazyLock<Option<Stamp>> = LazyLock::new(|| {
        let file = std::env::current_exe().and_then(std::fs::metadata);
        file.ok().as_ref().map(Stamp::from)
    });
    of((*PROGRAM, value))
}

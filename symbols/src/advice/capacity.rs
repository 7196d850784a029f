//! Turns a buffer's bytes into the capacity to ask for.

use std::collections::HashMap;

use boxscore_format::{Kind, Origin};

use super::family::Profile;

/// The control bytes at the end of a hashbrown table.
const TABLE_TAIL: u64 = if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
    16
} else {
    8
};

/// The size of the elements of each `Vec`, by its type's path.
pub(super) struct ElementSizes<'a>(HashMap<&'a str, u64>);

impl<'a> ElementSizes<'a> {
    /// Debug information may have no layouts. But the first `push` makes room for 8
    /// elements of one byte, 4 of up to 1 KiB, or else 1, so its size often tells.
    pub(super) fn in_profile(profile: &Profile<'a>) -> ElementSizes<'a> {
        let mut sizes = HashMap::new();
        for member in profile.members() {
            let site = member.site;
            let is_first_push = member.evidence.context.adds_one && site.reallocs == 0;
            let Some(path) = site.origin.type_path.as_deref().filter(|_| is_first_push) else {
                continue;
            };
            match site.size_range.0 {
                bytes @ 9..=1024 => sizes.insert(path, bytes / 4),
                bytes @ 4097.. => sizes.insert(path, bytes),
                _ => None,
            };
        }
        ElementSizes(sizes)
    }

    pub(super) fn of(&self, origin: &Origin) -> Option<u64> {
        if matches!(origin.kind, Kind::String | Kind::Format) {
            return Some(1);
        }
        match element(origin)? {
            "u8" | "i8" | "bool" => Some(1),
            "u16" | "i16" => Some(2),
            "u32" | "i32" | "f32" | "char" => Some(4),
            "u64" | "i64" | "f64" => Some(8),
            "usize" | "isize" => Some(size_of::<usize>() as u64),
            "String" => Some(size_of::<String>() as u64),
            "&str" => Some(size_of::<&str>() as u64),
            _ => self.0.get(origin.type_path.as_deref()?).copied(),
        }
    }

    /// The call that makes a buffer of `bytes` bytes, such as `Vec::with_capacity(128)`.
    pub(super) fn with_capacity(&self, origin: &Origin, bytes: u64) -> String {
        let name = origin.best_type().unwrap_or_default();
        let container = name.split('<').next().unwrap_or(name);
        let capacity = if origin.kind == Kind::HashTable {
            table_capacity(bytes).to_string()
        } else if let Some(each) = self.of(origin) {
            bytes.div_ceil(each).to_string()
        } else if let Some(element) = element(origin) {
            format!("{bytes} / size_of::<{element}>()")
        } else {
            return format!("{container}::with_capacity, with room for {bytes} bytes");
        };
        format!("{container}::with_capacity({capacity})")
    }
}

/// `T`, for a container of std's whose buffer holds only that.
fn element(origin: &Origin) -> Option<&str> {
    let (container, rest) = origin.best_type()?.split_once('<')?;
    let is_plain = matches!(container, "Vec" | "VecDeque" | "BinaryHeap");
    rest.strip_suffix('>').filter(|_| is_plain)
}

/// A bucket is an entry and a control byte, and their number is a power of two. An entry
/// of odd size hides that number, and the result is then too large, but never too small.
fn table_capacity(bytes: u64) -> u64 {
    let buckets = 1_u64 << bytes.saturating_sub(TABLE_TAIL).max(1).trailing_zeros();
    buckets * 7 / 8
}

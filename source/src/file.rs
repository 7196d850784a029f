//! One parsed source file.

use std::ops::Range;
use std::path::Path;

use syn::spanned::Spanned;

/// A larger file is generated, and nobody edits it.
const MOST_BYTES: u64 = 8 << 20;
/// The parser recurses, so deeper brackets could overflow its stack.
const MOST_DEPTH: i32 = 200;

pub(crate) struct File {
    pub(crate) text: String,
    pub(crate) tree: syn::File,
    line_starts: Vec<usize>,
}

/// The bytes of a piece of syntax in its file.
pub(crate) fn range(piece: &impl Spanned) -> Range<usize> {
    piece.span().byte_range()
}

impl File {
    /// `None` if it cannot be read or parsed.
    pub(crate) fn read(path: &Path) -> Option<File> {
        let is_small = path.metadata().ok()?.len() <= MOST_BYTES;
        File::parse(is_small.then(|| std::fs::read_to_string(path).ok())??)
    }

    pub(crate) fn parse(text: String) -> Option<File> {
        let mut depths = text.bytes().scan(0, |depth, byte| {
            *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
            Some(*depth)
        });
        if depths.any(|depth| depth > MOST_DEPTH) {
            return None;
        }
        // Every byte must keep its place.
        let tree = syn::parse_str(&text.replace('\u{feff}', "   ")).ok()?;
        let ends = text.match_indices('\n').map(|(end, _)| end + 1);
        Some(File {
            line_starts: Vec::from_iter([0].into_iter().chain(ends)),
            text,
            tree,
        })
    }

    pub(crate) fn text_of(&self, piece: &impl Spanned) -> &str {
        &self.text[range(piece)]
    }

    /// The bytes of a line, counted from 1.
    pub(crate) fn line(&self, number: u32) -> Option<Range<usize>> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        let end = self.line_starts.get(number as usize);
        Some(start..end.copied().unwrap_or(self.text.len()))
    }

    pub(crate) fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }
}

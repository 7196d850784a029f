//! One parsed source file.

use std::ops::Range;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::spanned::Spanned;

/// A larger file is generated, and has no tests or loops that anyone edits.
const MOST_BYTES: u64 = 8 << 20;
/// The parser recurses, so deeper brackets could overflow its stack.
const MOST_DEPTH: usize = 200;

pub(crate) struct File {
    pub(crate) text: String,
    pub(crate) tree: syn::File,
    line_starts: Vec<usize>,
}

/// The bytes of a piece of syntax in its file.
pub(crate) fn range(piece: &impl Spanned) -> Range<usize> {
    piece.span().byte_range()
}

/// `None` if `text` is not made of Rust's tokens, or is past the limits on size and nesting.
pub(crate) fn tokens(text: &str) -> Option<Vec<TokenTree>> {
    fn is_shallow(tokens: TokenStream, room: usize) -> bool {
        tokens.into_iter().all(|token| match token {
            TokenTree::Group(group) => room > 0 && is_shallow(group.stream(), room - 1),
            _ => true,
        })
    }
    // Every byte must keep its place, and the lexer would skip a byte-order mark.
    let text = (text.len() as u64 <= MOST_BYTES).then(|| text.replacen('\u{feff}', "   ", 1))?;
    let tokens: TokenStream = text.parse().ok()?;
    is_shallow(tokens.clone(), MOST_DEPTH).then(|| Vec::from_iter(tokens))
}

/// `text` with spaces in these ranges, which may overlap. Every other byte and line stays in its place.
pub(crate) fn blanked(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = Vec::from(text);
    for range in ranges {
        for byte in bytes[range].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

impl File {
    /// `None` if it cannot be read or parsed.
    pub(crate) fn read(path: &Path) -> Option<File> {
        let is_small = path.metadata().ok()?.len() <= MOST_BYTES;
        File::parse(is_small.then(|| std::fs::read_to_string(path).ok())??)
    }

    pub(crate) fn parse(text: String) -> Option<File> {
        let tree = syn::parse2(TokenStream::from_iter(tokens(&text)?)).ok()?;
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

//! Reads, lexes and parses one source file, within limits.

use std::ops::Range;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

/// A larger file is taken to be generated, with no tests or loops that anyone edits.
const MOST_BYTES: u64 = 8 << 20;
/// The parser recurses, so deeper brackets could overflow its stack.
const MOST_DEPTH: usize = 200;

/// The syntax tree of `text`. `None` if it is not Rust, or is past the limits on size and nesting.
pub(crate) fn parse(text: &str) -> Option<syn::File> {
    syn::parse2(TokenStream::from_iter(tokens(text)?)).ok()
}

/// Lexes `text`. `None` if it is not made of Rust's tokens, or is too large or too deeply nested.
pub(crate) fn tokens(text: &str) -> Option<Vec<TokenTree>> {
    fn is_shallow(tokens: TokenStream, room: usize) -> bool {
        tokens.into_iter().all(|token| match token {
            TokenTree::Group(group) => room > 0 && is_shallow(group.stream(), room - 1),
            _ => true,
        })
    }
    // The lexer would skip a byte-order mark, which would shift every byte offset. So the mark is
    // replaced by three spaces, which have the same length.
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

/// The text of the file at `path`. `None` if it cannot be read, or is past the limit on size.
pub(crate) fn read(path: &Path) -> Option<String> {
    let is_small = path.metadata().ok()?.len() <= MOST_BYTES;
    is_small.then(|| std::fs::read_to_string(path).ok())?
}

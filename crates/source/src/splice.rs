//! Edits the test code in a Rust file, and leaves every other line where it is.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{Literal, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::{Item, UseTree};

use crate::file;
use crate::scan::Scan;

/// A file's scan, and its text.
type Scanned<'a> = (&'a Scan, &'a str);

/// Returns the file `code` with its test items replaced by those of `tests`, which is the same file
/// in another version. If that version lacks the file, or an inline module of it, the test items
/// there are just removed.
pub(crate) fn with_tests_of(tests: Option<Scanned<'_>>, (scan, code): Scanned<'_>) -> String {
    let items_in = |scan: &Scan, path: &str| {
        let holder = scan.holders.iter().position(|holder| holder.path == path);
        let items = scan.tests.iter();
        let items = items.filter(|item| holder.is_some() && item.holder == holder);
        Vec::from_iter(items.map(|item| item.bytes.clone()))
    };
    let mut edits = Vec::new();
    for holder in &scan.holders {
        let slots = items_in(scan, &holder.path);
        let mut items = Vec::new();
        if let Some((scan, text)) = tests {
            let ranges = items_in(scan, &holder.path);
            items.extend(ranges.into_iter().map(|bytes| &text[bytes]));
        }
        for index in 0..slots.len().max(items.len()) {
            let slot = slots.get(index).cloned().unwrap_or(holder.end..holder.end);
            let item = items.get(index).copied().unwrap_or_default();
            let is_last = code[slot.end..].trim().is_empty();
            let text = match item.parse() {
                // The file may end in a comment, so an item that is added there starts a new line.
                _ if slot.start == code.len() => format!("\n{item}"),
                Ok(tokens) if !is_last && lines_in(item) > lines_in(&code[slot.clone()]) => {
                    on_one_line(tokens).to_string()
                }
                _ => item.into(),
            };
            edits.push((slot, text));
        }
    }
    apply(code, edits)
}

/// Blanks out the smallest item or import around each of `offsets`, the byte offsets of compile
/// errors, so that the other tests can compile. With `is_of_product`, the file also has code that
/// ships, and only test code is taken out. `None` if nothing can be taken out, or if `text` cannot
/// be parsed.
///
/// ```
/// let text = "fn a() { missing() } fn b() {}";
/// let left = boxscore_source::without_tests_at(text, &[9], false).unwrap();
/// assert_eq!(left.trim(), "fn b() {}");
/// ```
pub fn without_tests_at(text: &str, offsets: &[usize], is_of_product: bool) -> Option<String> {
    let tree = file::parse(text)?;
    let scan = Scan::of(text, &BTreeSet::new())?;
    let range_at = |offset: &usize| {
        let item = smallest_item(&tree.items, *offset);
        if !is_of_product {
            return item;
        }
        let test = scan.tests.iter().find(|code| code.bytes.contains(offset))?;
        let inside = item.filter(|item| test.bytes.contains(&item.start));
        inside.or(Some(test.bytes.clone()))
    };
    Some(file::blanked(text, offsets.iter().filter_map(range_at))).filter(|left| left != text)
}

fn holds(syntax: &impl Spanned, offset: usize) -> bool {
    syntax.span().byte_range().contains(&offset)
}

fn smallest_item(items: &[Item], offset: usize) -> Option<Range<usize>> {
    let item = items.iter().find(|item| holds(item, offset))?;
    let inner = match item {
        Item::Mod(module) => {
            let content = module.content.as_ref();
            content.and_then(|(_, items)| smallest_item(items, offset))
        }
        Item::Use(import) => smallest_import(&import.tree, offset),
        _ => None,
    };
    inner.or(Some(item.span().byte_range()))
}

/// The bytes of the innermost entry around `offset` in a `use a::{b, c}` list, with its comma.
/// `None` if the offset is in no such list.
fn smallest_import(tree: &UseTree, offset: usize) -> Option<Range<usize>> {
    match tree {
        UseTree::Path(path) => smallest_import(&path.tree, offset),
        UseTree::Group(group) => {
            let pair = group.items.pairs().find(|pair| holds(pair, offset))?;
            smallest_import(pair.value(), offset).or(Some(pair.span().byte_range()))
        }
        _ => None,
    }
}

fn lines_in(text: &str) -> usize {
    text.matches('\n').count()
}

/// Makes the edits. Each replacement is padded with line ends, so that no later line moves up.
fn apply(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut edited = String::new();
    let mut done = 0;
    for (range, replacement) in edits {
        edited += &text[done..range.start];
        edited += &replacement;
        edited +=
            &"\n".repeat(lines_in(&text[range.clone()]).saturating_sub(lines_in(&replacement)));
        done = range.end;
    }
    edited + &text[done..]
}

/// Escapes the line ends in string literals. All other tokens are printed without line ends anyway.
fn on_one_line(tokens: TokenStream) -> TokenStream {
    let flatten = |token| match token {
        TokenTree::Group(group) => {
            proc_macro2::Group::new(group.delimiter(), on_one_line(group.stream())).into()
        }
        TokenTree::Literal(literal) if literal.to_string().contains('\n') => {
            match syn::Lit::new(literal.clone()) {
                syn::Lit::Str(text) => Literal::string(&text.value().replace("\r\n", "\n")).into(),
                syn::Lit::ByteStr(bytes) => Literal::byte_string(&bytes.value()).into(),
                _ => literal.into(),
            }
        }
        other => other,
    };
    tokens.into_iter().map::<TokenTree, _>(flatten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "#[cfg(all(test, unix))]\nmod early {\n    const TEXT: &str = \"a\nb\";\n}\n\
        fn work() { old() }\nimpl A {\n    #[cfg(test)] fn helper() { 1 }\n}\n#[test]\nfn late() { 1 }\n";
    const NEW: &str = "\u{feff}#[cfg(test)] mod early {}\r\nfn work() { new() }\r\nimpl A {}\r\n\
        #[cfg(any(test, unix))] fn shipped() {}\r\n#[tokio::test] fn late() { 2 }\r\n#[test] fn added() {} // é";

    #[test]
    fn old_tests_come_back_and_the_product_keeps_its_lines() {
        let scan = |text| Scan::of(text, &BTreeSet::new()).unwrap();
        let product_of = |text| scan(text).of_product.hash();
        let spliced = with_tests_of(Some((&scan(OLD), OLD)), (&scan(NEW), NEW));
        let lines = Vec::from_iter(spliced.lines());
        assert!(lines[0].contains(r#""a\nb""#), "{spliced}");
        assert_eq!(lines[1], "fn work() { new() }");
        assert!(lines[2].contains("fn helper") && lines[3].contains("fn shipped"));
        assert!(lines[4].contains("{ 1 }") && !spliced.contains("added"));
        assert_eq!(product_of(&spliced), product_of(NEW));
        assert_ne!(product_of(OLD), product_of(NEW));
        assert_eq!(
            with_tests_of(Some((&scan(NEW), NEW)), (&scan(NEW), NEW)),
            NEW
        );
    }

    #[test]
    fn only_the_test_code_at_an_error_is_taken_out() {
        let text = "fn shipped() { bad }\n#[cfg(test)] mod tests { use a::{bad, good}; fn one() { bad } fn two() {} }";
        let offsets = Vec::from_iter(text.match_indices("bad").map(|(offset, _)| offset));
        let left = without_tests_at(text, &offsets, true).unwrap();
        let words = Vec::from_iter(left.split_whitespace()).join(" ");
        assert_eq!(
            words,
            "fn shipped() { bad } #[cfg(test)] mod tests { use a::{ good}; fn two() {} }"
        );
    }
}

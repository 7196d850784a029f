//! Edits the test code in a Rust file, and leaves every other line where it is.

use std::collections::BTreeMap;
use std::ops::Range;

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Attribute, Item, UseTree};

/// An item that only tests have.
struct TestItem {
    bytes: Range<usize>,
    tokens: TokenStream,
}

/// A module or an `impl` of the product, with the test items that are directly in it.
#[derive(Default)]
struct Holder {
    items: Vec<TestItem>,
    /// Where more can be added.
    end: usize,
}

/// One file, sorted into its two kinds of code.
#[derive(Default)]
struct Sorted {
    /// By their path in the file.
    holders: BTreeMap<String, Holder>,
}

fn parse(text: &str) -> Option<syn::File> {
    // `parse_file` would cut a byte-order mark off, and so move every offset.
    syn::parse_str(&text.replacen('\u{feff}', "   ", 1)).ok()
}

impl Sorted {
    fn of(text: &str) -> Option<Sorted> {
        let mut sorted = Sorted::default();
        sorted.add_module(String::new(), &parse(text)?.items, text.len());
        Some(sorted)
    }

    fn add_module(&mut self, path: String, items: &[Item], end: usize) {
        let path = self.add_holder(path, items.iter().map(ToTokens::to_token_stream), end);
        for item in items
            .iter()
            .filter(|item| !is_for_tests(&item.to_token_stream()))
        {
            match item {
                Item::Mod(syn::ItemMod {
                    ident,
                    content: Some((braces, items)),
                    ..
                }) => {
                    self.add_module(
                        format!("{path}::{ident}"),
                        items,
                        braces.span.close().byte_range().start,
                    );
                }
                Item::Impl(block) => {
                    let path = format!("{path}::impl {}", block.self_ty.to_token_stream());
                    let end = block.brace_token.span.close().byte_range().start;
                    self.add_holder(path, block.items.iter().map(ToTokens::to_token_stream), end);
                }
                _ => {}
            }
        }
    }

    /// Returns its path, which is made longer if another has it.
    fn add_holder(
        &mut self,
        mut path: String,
        items: impl Iterator<Item = TokenStream>,
        end: usize,
    ) -> String {
        while self.holders.contains_key(&path) {
            path.push('+');
        }
        let items = items.filter(is_for_tests).map(|tokens| TestItem {
            bytes: tokens.span().byte_range(),
            tokens,
        });
        let items = items.collect();
        self.holders.insert(path.clone(), Holder { items, end });
        path
    }

    fn test_items(&self) -> impl Iterator<Item = &TestItem> {
        self.holders.values().flat_map(|holder| &holder.items)
    }
}

/// Whether an item has an attribute such as `#[test]`, `#[tokio::test]` or `#[cfg(test)]`.
fn is_for_tests(item: &TokenStream) -> bool {
    let leading = |input: syn::parse::ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>()?;
        Ok(attributes)
    };
    let attributes = syn::parse::Parser::parse2(leading, item.clone()).unwrap_or_default();
    attributes.iter().any(boxscore_source::is_test_attribute)
}

/// `new` with the test code of `old`. `None` if either is not Rust that can be parsed.
pub(super) fn with_tests_of(old: &str, new: &str) -> Option<String> {
    let (earlier, later) = (Sorted::of(old)?, Sorted::of(new)?);
    let mut edits = Vec::new();
    for (path, holder) in &later.holders {
        let Some(earlier) = earlier.holders.get(path) else {
            continue;
        };
        for index in 0..holder.items.len().max(earlier.items.len()) {
            let slot = holder
                .items
                .get(index)
                .map_or(holder.end..holder.end, |item| item.bytes.clone());
            let item = earlier.items.get(index);
            let text = item.map_or("", |item| &old[item.bytes.clone()]);
            let is_last = new[slot.end..].trim().is_empty();
            let text = match item {
                Some(item) if !is_last && lines_in(text) > lines_in(&new[slot.clone()]) => {
                    on_one_line(item.tokens.clone()).to_string()
                }
                // A comment may end the file.
                _ if slot.start == new.len() => format!("\n{text}"),
                _ => text.into(),
            };
            edits.push((slot, text));
        }
    }
    Some(apply(new, edits))
}

/// The tokens of all but its test code, which say whether the product has changed.
pub(super) fn product_of(text: &str) -> Option<String> {
    let sorted = Sorted::of(text)?;
    let edits = sorted
        .test_items()
        .map(|item| (item.bytes.clone(), String::new()));
    Some(
        parse(&apply(text, edits.collect()))?
            .to_token_stream()
            .to_string(),
    )
}

/// Takes out the smallest item or import around each offset. In a file of the product, it takes
/// out only test code.
pub(super) fn without_items_at(text: &str, offsets: &[usize], is_product: bool) -> Option<String> {
    let (file, sorted) = (parse(text)?, Sorted::of(text)?);
    let mut ranges = Vec::new();
    for offset in offsets {
        if !is_product || sorted.test_items().any(|item| item.bytes.contains(offset)) {
            let in_product_impl = || {
                Some(
                    sorted
                        .test_items()
                        .find(|item| item.bytes.contains(offset))?
                        .bytes
                        .clone(),
                )
            };
            let range = smallest_item(&file.items, *offset);
            let is_test_code = |range: &Range<usize>| {
                !is_product
                    || sorted
                        .test_items()
                        .any(|item| item.bytes.contains(&range.start))
            };
            ranges.extend(range.filter(is_test_code).or_else(in_product_impl));
        }
    }
    // Blanks keep every other offset, and may overlap.
    let mut bytes = Vec::from(text);
    for range in ranges {
        for byte in bytes[range].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
    }
    String::from_utf8(bytes).ok()
}

fn smallest_item(items: &[Item], offset: usize) -> Option<Range<usize>> {
    let item = items
        .iter()
        .find(|item| item.span().byte_range().contains(&offset))?;
    let inner = match item {
        Item::Mod(module) => module
            .content
            .as_ref()
            .and_then(|(_, items)| smallest_item(items, offset)),
        Item::Use(import) => smallest_import(&import.tree, offset),
        _ => None,
    };
    inner.or(Some(item.span().byte_range()))
}

/// One of the names in braces, with its comma.
fn smallest_import(tree: &UseTree, offset: usize) -> Option<Range<usize>> {
    match tree {
        UseTree::Path(path) => smallest_import(&path.tree, offset),
        UseTree::Group(group) => {
            let pair = group
                .items
                .pairs()
                .find(|pair| pair.span().byte_range().contains(&offset))?;
            smallest_import(pair.value(), offset).or(Some(pair.span().byte_range()))
        }
        _ => None,
    }
}

fn lines_in(text: &str) -> usize {
    text.matches('\n').count()
}

/// Each replacement is padded to the lines that it replaces.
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

/// Tokens are written without line ends, unless a string has one in it.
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
        let spliced = with_tests_of(OLD, NEW).unwrap();
        let lines = Vec::from_iter(spliced.lines());
        assert!(lines[0].contains(r#""a\nb""#), "{spliced}");
        assert_eq!(lines[1], "fn work() { new() }");
        assert!(lines[2].contains("fn helper") && lines[3].contains("fn shipped"));
        assert!(lines[4].contains("{ 1 }") && !spliced.contains("added"));
        assert_eq!(product_of(&spliced), product_of(NEW));
        assert_ne!(product_of(OLD), product_of(NEW));
        assert_eq!(with_tests_of(NEW, NEW).unwrap(), NEW);
    }

    #[test]
    fn only_the_test_code_at_an_error_is_taken_out() {
        let text = "fn shipped() { bad }\n#[cfg(test)] mod tests { use a::{bad, good}; fn one() { bad } fn two() {} }";
        let offsets = Vec::from_iter(text.match_indices("bad").map(|(offset, _)| offset));
        let left = without_items_at(text, &offsets, true).unwrap();
        let words = Vec::from_iter(left.split_whitespace()).join(" ");
        assert_eq!(
            words,
            "fn shipped() { bad } #[cfg(test)] mod tests { use a::{ good}; fn two() {} }"
        );
    }
}

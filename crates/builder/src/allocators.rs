//! Rewrites a file that declares a `#[global_allocator]`, so that the recorder wraps the allocator.
//!
//! The rewrite changes no line numbers.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub(super) const ATTRIBUTE: &str = "global_allocator";

/// The line that is added to the crate's root file. The import is public so that it also serves
/// the crate's macros, wherever they are used.
pub(super) const IMPORT: &str =
    "\n#[doc(hidden)] pub extern crate boxscore_recorder as __boxscore;\n";

/// The macros whose input is searched for an allocator. Any other macro may do anything with its
/// input, such as quote it.
const MACROS_THAT_KEEP_ITEMS: [&str; 3] = ["cfg_if", "cfg_select", "macro_rules"];

/// `source` with the recorder around its global allocator. `None` if it declares no global
/// allocator, or is not made of Rust's tokens.
pub(super) fn with_recorder(source: &str) -> Option<String> {
    let mut edits = Vec::new();
    find(source.parse().ok()?, "crate", &mut edits);
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut text = source.to_owned();
    for (range, with) in edits.iter().rev() {
        let line_breaks = "\n".repeat(source[range.clone()].matches('\n').count());
        text.replace_range(range.clone(), &format!("{with}{line_breaks}"));
    }
    (!edits.is_empty()).then_some(text)
}

fn find(tokens: TokenStream, root: &str, edits: &mut Vec<(Range<usize>, String)>) {
    let tokens = Vec::from_iter(tokens);
    // Each attribute seen so far on the next item: its byte range, and the tokens in its brackets.
    let mut attributes: Vec<(Range<usize>, TokenStream)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = &tokens[..index];
        match (before.last(), token) {
            (_, TokenTree::Punct(hash)) if hash.as_char() == '#' => {}
            (Some(TokenTree::Punct(hash)), TokenTree::Group(brackets)) if hash.as_char() == '#' => {
                let place = hash.span().byte_range().start..brackets.span().byte_range().end;
                attributes.push((place, brackets.stream()));
            }
            _ => {
                if let Some(wrapping) = wrap(&attributes, &tokens[index..], root) {
                    edits.extend(wrapping);
                }
                attributes.clear();
                match (token, macro_called(before)) {
                    (TokenTree::Group(body), Some(name)) if name == "macro_rules" => {
                        find(body.stream(), "$crate", edits)
                    }
                    (_, Some(name)) if !MACROS_THAT_KEEP_ITEMS.contains(&name.as_str()) => {}
                    (TokenTree::Group(body), _) if body.delimiter() != Delimiter::Bracket => {
                        find(body.stream(), root, edits)
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The name before the `!`, if the tokens `before` end in `name!` or in `macro_rules! name`.
fn macro_called(before: &[TokenTree]) -> Option<String> {
    match before {
        [.., TokenTree::Ident(name), TokenTree::Punct(bang)] if bang.as_char() == '!' => {
            Some(name.to_string())
        }
        [
            ..,
            TokenTree::Ident(name),
            TokenTree::Punct(_),
            TokenTree::Ident(_),
        ] if name == "macro_rules" => Some(name.to_string()),
        _ => None,
    }
}

/// The edits that move `#[global_allocator]` from `item` to a new static, which wraps the item and
/// has the same `cfg` conditions. `None` if `item` is not a global allocator.
fn wrap(
    attributes: &[(Range<usize>, TokenStream)],
    item: &[TokenTree],
    root: &str,
) -> Option<[(Range<usize>, String); 2]> {
    let (place, allocator) = attributes
        .iter()
        .find(|(_, inside)| has_attribute(inside.clone()))?;
    let words = item.iter().map(ToString::to_string);
    let header = Vec::from_iter(words.take_while(|word| ![":", ";", "="].contains(&word.as_str())));
    let after_static = header.iter().position(|word| word == "static")? + 1;
    let name = header[after_static..].iter().filter(|word| *word != "mut");
    let name = String::from_iter(name.map(String::as_str));

    let mut text = String::new();
    for (_, inside) in attributes {
        let first = inside.clone().into_iter().next();
        if first.is_some_and(|first| first.to_string() == "cfg") {
            text += &format!("#[{inside}] ");
        }
    }
    let start = attributes[0].0.start;
    let wrapped = format!("{root}::__boxscore::Wrapped");
    text += &format!(
        "#[{allocator}] static BOXSCORE_{start}: {wrapped} = {wrapped}(&raw const {name}); "
    );
    Some([(start..start, text), (place.clone(), String::new())])
}

fn has_attribute(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == ATTRIBUTE,
        TokenTree::Group(inside) => has_attribute(inside.stream()),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::with_recorder;

    #[test]
    fn only_a_real_allocator_is_wrapped_and_no_line_moves() {
        let source = "/// Ours.\r\n#[cfg(unix)]\r\n#[cfg_attr(a,\r\n global_allocator)]\r\npub static É: J = J;\r\n";
        let text = with_recorder(source).unwrap();
        assert!(
            text.starts_with("#[cfg (unix)] #[cfg_attr (a , global_allocator)] static BOXSCORE_0"),
            "{text}"
        );
        assert!(text.contains("crate::__boxscore::Wrapped(&raw const É); /// Ours."));
        assert_eq!(text.lines().last(), source.lines().nth(4));
        assert_eq!(text.lines().count(), 5);

        let in_macro = "macro_rules! m { ($n:ident) => { #[global_allocator] static $n: J = J; } }";
        assert!(
            with_recorder(in_macro)
                .unwrap()
                .contains("$crate::__boxscore::Wrapped(&raw const $n)")
        );
        for other in [
            "/// #[global_allocator]\nstatic A: J = J;",
            "fn f() { quote! { #[global_allocator] static A: J = J; } }",
        ] {
            assert_eq!(with_recorder(other), None);
        }
    }
}

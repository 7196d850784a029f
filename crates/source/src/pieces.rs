//! Cuts Rust's tokens into items and statements, and recognises test code among them.
//!
//! This works on tokens and not on a syntax tree, because tokens also show what is inside a macro.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// An item, a statement, a field or a match arm, with its attributes.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub(crate) tokens: &'a [TokenTree],
    /// How many of the tokens are its attributes.
    attributes: usize,
}

/// The keywords of the items that end with their braces.
const WITH_BODY: [&str; 8] = [
    "enum",
    "fn",
    "impl",
    "macro_rules",
    "mod",
    "struct",
    "trait",
    "union",
];
/// The keywords of the items and statements that end only at a semicolon, and not at a comma or a
/// closing brace.
const WITH_SEMICOLON: [&str; 6] = ["const", "crate", "let", "static", "type", "use"];
const QUALIFIERS: [&str; 7] = [
    "async", "const", "default", "extern", "pub", "safe", "unsafe",
];

pub(crate) fn is_mark(token: Option<&TokenTree>, marks: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(mark)) if marks.contains(mark.as_char()))
}

pub(crate) fn group(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<&Group> {
    match token {
        Some(TokenTree::Group(group)) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

fn is_word(token: Option<&TokenTree>, words: &[&str]) -> bool {
    matches!(token, Some(TokenTree::Ident(word)) if words.iter().any(|known| word == known))
}

/// Cuts `tokens` into pieces. An inner attribute, `#![...]`, is a piece of its own.
pub(crate) fn pieces(mut tokens: &[TokenTree]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let mut attributes = 0;
        while is_mark(tokens.get(attributes), "#")
            && group(tokens.get(attributes + 1), Delimiter::Bracket).is_some()
        {
            attributes += 2;
        }
        let length = Piece { tokens, attributes }.length();
        let own;
        (own, tokens) = tokens.split_at(length);
        (length > 0).then_some(Piece {
            tokens: own,
            attributes,
        })
    })
}

impl<'a> Piece<'a> {
    /// The tokens after its attributes.
    pub(crate) fn rest(self) -> &'a [TokenTree] {
        &self.tokens[self.attributes..]
    }

    /// The number of tokens in the first piece of `self.tokens`. `pieces` calls this on all the
    /// remaining tokens, to find where to cut.
    fn length(self) -> usize {
        let rest = self.rest();
        if is_mark(rest.first(), "#") && is_mark(rest.get(1), "!") {
            return self.attributes + rest.len().min(3);
        }
        let keyword = self.keyword();
        let is_last = |index: usize| {
            let (token, next) = (rest.get(index), rest.get(index + 1));
            let is_braces = group(token, Delimiter::Brace).is_some();
            is_mark(token, ";")
                || match keyword {
                    Some(keyword) => is_braces && WITH_BODY.contains(&keyword),
                    None => {
                        is_mark(token, ",")
                            || (is_braces && !is_mark(next, ".?=;,") && !is_word(next, &["else"]))
                    }
                }
        };
        let last = (0..rest.len()).find(|&index| is_last(index));
        self.attributes + last.map_or(rest.len(), |last| last + 1)
    }

    /// The word that says which sort of item it is, such as `fn`.
    pub(crate) fn keyword(self) -> Option<&'static str> {
        let mut found = None;
        for token in self.rest() {
            let TokenTree::Ident(word) = token else {
                // Only `pub(crate)` and `extern "C"` have anything else before their keyword.
                if matches!(token, TokenTree::Literal(_))
                    || group(Some(token), Delimiter::Parenthesis).is_some()
                {
                    continue;
                }
                break;
            };
            let mut keywords = WITH_BODY.into_iter().chain(WITH_SEMICOLON);
            let keyword = keywords.find(|keyword| word == keyword);
            // `crate::f()` is an expression, and only `extern crate` is an item.
            found = keyword
                .filter(|&keyword| keyword != "crate" || !is_word(self.rest().first(), &["crate"]))
                .or(found);
            if !is_word(Some(token), &QUALIFIERS) {
                break;
            }
        }
        found
    }

    /// The item's name, which is the word after its keyword. `None` if it has no keyword.
    pub(crate) fn name(self) -> Option<String> {
        let keyword = self.keyword()?;
        let mut words = self
            .rest()
            .iter()
            .filter(|token| matches!(token, TokenTree::Ident(_)));
        words.find(|word| is_word(Some(word), &[keyword]));
        Some(words.next()?.to_string().trim_start_matches("r#").into())
    }

    /// If this piece is a call of a macro: the macro's name and its input.
    pub(crate) fn macro_call(self) -> Option<(String, &'a Group)> {
        let is_of_path =
            |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || is_mark(Some(token), ":$");
        let length = self.rest().iter().take_while(is_of_path).count();
        match self.rest().get(length.checked_sub(1)?..)? {
            [TokenTree::Ident(name), bang, TokenTree::Group(input), ..]
                if is_mark(Some(bang), "!") =>
            {
                Some((name.to_string(), input))
            }
            _ => None,
        }
    }

    /// What is between the brackets of each of its attributes.
    pub(crate) fn attributes(self) -> impl Iterator<Item = Vec<TokenTree>> + 'a {
        let brackets = self.tokens[..self.attributes].iter();
        brackets.filter_map(|token| Some(inside(group(Some(token), Delimiter::Bracket)?)))
    }

    /// Whether it is `#![cfg(test)]`.
    pub(crate) fn marks_all_as_tests(self) -> bool {
        let brackets =
            group(self.rest().get(2), Delimiter::Bracket).filter(|_| self.is_inner_attribute());
        brackets.is_some_and(|brackets| is_test_attribute(&inside(brackets)))
    }

    fn is_inner_attribute(self) -> bool {
        is_mark(self.rest().first(), "#")
    }

    /// Whether this piece exists only in a test build. `test_macros` names the macros that expand
    /// to nothing but tests.
    pub(crate) fn is_test_code(self, test_macros: &BTreeSet<String>) -> bool {
        let makes_tests = |(name, input): (String, &Group)| {
            test_macros.contains(&name)
                || (input.delimiter() == Delimiter::Brace
                    && are_only_tests(&inside(input), test_macros))
        };
        self.attributes()
            .any(|attribute| is_test_attribute(&attribute))
            || self.macro_call().is_some_and(makes_tests)
    }

    /// If this piece defines a macro that expands to nothing but tests, the name of that macro.
    pub(crate) fn defined_test_macro(self) -> Option<String> {
        let name = self
            .name()
            .filter(|_| self.keyword() == Some("macro_rules"))?;
        let rules = inside(group(self.rest().last(), Delimiter::Brace)?);
        let mut output = Vec::new();
        for pair in rules.windows(2) {
            if let (true, TokenTree::Group(body)) = (is_mark(pair.first(), ">"), &pair[1]) {
                add_without_repetitions(body.stream(), &mut output);
            }
        }
        let is_recursion =
            |piece: &Piece<'_>| piece.macro_call().is_some_and(|(called, _)| called == name);
        let others = pieces(&output).filter(|piece| !is_recursion(piece));
        let others = Vec::from_iter(others.flat_map(|piece| piece.tokens.iter().cloned()));
        are_only_tests(&others, &BTreeSet::new()).then_some(name)
    }

    pub(crate) fn bytes(self) -> Range<usize> {
        let [first, last] = self.ends();
        first.byte_range().start..last.byte_range().end
    }

    pub(crate) fn lines(self) -> RangeInclusive<u32> {
        let [first, last] = self.ends();
        first.start().line as u32..=last.end().line as u32
    }

    fn ends(self) -> [proc_macro2::Span; 2] {
        [
            self.tokens[0].span(),
            self.tokens[self.tokens.len() - 1].span(),
        ]
    }
}

pub(crate) fn inside(group: &Group) -> Vec<TokenTree> {
    Vec::from_iter(group.stream())
}

/// Whether there is a test among these items, and nothing else but imports.
fn are_only_tests(tokens: &[TokenTree], test_macros: &BTreeSet<String>) -> bool {
    let is_module_of_tests = |piece: Piece<'_>| {
        let body =
            group(piece.rest().last(), Delimiter::Brace).filter(|_| piece.keyword() == Some("mod"));
        body.is_some_and(|body| are_only_tests(&inside(body), test_macros))
    };
    let mut items = pieces(tokens)
        .filter(|piece| piece.keyword() != Some("use") && !piece.is_inner_attribute())
        .peekable();
    items.peek().is_some()
        && items.all(|piece| piece.is_test_code(test_macros) || is_module_of_tests(piece))
}

/// Adds `tokens` to `output`, with each macro repetition such as `$( a )*` replaced by `a`.
fn add_without_repetitions(tokens: TokenStream, output: &mut Vec<TokenTree>) {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let repeated =
            group(tokens.peek(), Delimiter::Parenthesis).filter(|_| is_mark(Some(&token), "$"));
        match repeated.map(Group::stream) {
            Some(repeated) => {
                add_without_repetitions(repeated, output);
                tokens.find(|token| is_mark(Some(token), "*+?"));
            }
            None => output.push(token),
        }
    }
}

/// Whether an attribute marks test code, as `tokio::test` and `cfg(test)` do. `tokens` are what is
/// between its brackets.
fn is_test_attribute(tokens: &[TokenTree]) -> bool {
    let path = tokens
        .iter()
        .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_mark(Some(token), ":"));
    let name = path.last().map(ToString::to_string).unwrap_or_default();
    let arguments = group(tokens.get(1), Delimiter::Parenthesis)
        .map(inside)
        .unwrap_or_default();
    match &*name {
        "cfg" => needs_test(&arguments),
        "cfg_attr" => arguments
            .split(|token| is_mark(Some(token), ","))
            .skip(1)
            .any(|added| is_word(added.first(), &["test"])),
        "test" | "bench" | "rstest" | "test_case" | "quickcheck" => true,
        _ => name.ends_with("_test"),
    }
}

/// Whether a `cfg` condition can hold only in a build of the tests.
fn needs_test(condition: &[TokenTree]) -> bool {
    let parts = group(condition.get(1), Delimiter::Parenthesis)
        .map(inside)
        .unwrap_or_default();
    let mut parts = parts
        .split(|token| is_mark(Some(token), ","))
        .filter(|part| !part.is_empty())
        .peekable();
    match condition.first() {
        first if is_word(first, &["all"]) => parts.any(needs_test),
        first if is_word(first, &["any"]) => parts.peek().is_some() && parts.all(needs_test),
        first => is_word(first, &["test", "doctest"]),
    }
}

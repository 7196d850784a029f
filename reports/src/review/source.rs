//! Scans Rust source line by line, without parsing it. The results are approximate, but good enough
//! to compare two versions of a file.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

/// A range of line numbers, counted from 1.
pub(super) type Lines = RangeInclusive<u32>;

/// The keywords that come just before a name that is being declared.
const DECLARERS: [&str; 10] = [
    "const", "enum", "fn", "let", "mod", "mut", "static", "struct", "trait", "type",
];
/// Words that are ignored when a line's calls and variables are collected. Two lines are not
/// related just because both have one of these words.
const COMMON_WORDS: [&str; 11] = [
    "_", "as", "else", "for", "if", "in", "let", "match", "mut", "return", "self",
];

/// The name of the function which starts on this line.
pub(super) fn function_name(line: &str) -> Option<&str> {
    let mut from_keyword = tokens(line).skip_while(|&token| token != "fn");
    from_keyword.nth(1).filter(is_name)
}

/// The name of the constant or static which this line declares.
pub(super) fn constant_name(line: &str) -> Option<&str> {
    let tokens = Vec::from_iter(tokens(line));
    tokens.windows(3).find_map(|three| match three {
        ["const" | "static", name, ":"] => Some(*name),
        _ => None,
    })
}

/// The name and the line numbers of the function that `line` is in.
pub(super) fn function_around(lines: &[String], line: u32) -> Option<(&str, Lines)> {
    let above = lines.get(..line as usize)?;
    let start = above
        .iter()
        .rposition(|text| function_name(text).is_some())?;
    let numbers = item_from(lines, start)?;
    let name = function_name(&lines[start])?;
    numbers.contains(&line).then_some((name, numbers))
}

/// The line numbers of the first type or function that is called `name`.
pub(super) fn declaration_of(lines: &[String], name: &str) -> Option<Lines> {
    let declares = |text: &String| {
        let mut pairs = tokens(text).zip(tokens(text).skip(1));
        text.contains(name)
            && pairs.any(|pair| matches!(pair, ("enum" | "fn" | "struct", own) if own == name))
    };
    item_from(lines, lines.iter().position(declares)?)
}

/// The line numbers of the item whose first line has the index `start`.
fn item_from(lines: &[String], start: usize) -> Option<Lines> {
    let indent = |text: &str| text.len() - text.trim_start().len();
    let closes = |text: &String| {
        let is_outermost = indent(text) <= indent(&lines[start]);
        is_outermost && without_comment(text).trim_end().ends_with(['}', ';'])
    };
    let length = lines[start..].iter().position(closes)?;
    Some(start as u32 + 1..=(start + length) as u32 + 1)
}

/// Two sets of names: the functions and macros that a line calls, and the variables and fields that
/// it uses.
pub(super) fn calls_and_values(line: &str) -> [BTreeSet<&str>; 2] {
    let tokens = Vec::from_iter(tokens(line));
    let (mut calls, mut values) = (BTreeSet::new(), BTreeSet::new());
    for (index, token) in tokens.iter().enumerate().filter(|(_, it)| is_name(it)) {
        match tokens[index + 1..] {
            _ if COMMON_WORDS.contains(token) => false,
            ["(" | "!", ..] | [":", ":", ..] => calls.insert(*token),
            _ => values.insert(*token),
        };
    }
    [calls, values]
}

pub(super) fn declared_names<'a>(sources: impl Iterator<Item = &'a String>) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for line in sources.flat_map(|source| source.lines()) {
        let tokens = Vec::from_iter(tokens(line));
        for (index, token) in tokens.iter().enumerate() {
            let follows_declarer = index > 0 && DECLARERS.contains(&tokens[index - 1]);
            let has_type = matches!(tokens[index + 1..], [":", next, ..] if next != ":");
            if is_name(token) && !DECLARERS.contains(token) && (follows_declarer || has_type) {
                names.insert(*token);
            }
        }
    }
    names
}

pub(super) fn is_name(token: &&str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// The words and single punctuation marks of a line, up to any comment.
pub(super) fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut rest = without_comment(line);
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let word_length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(word_length.max(first.len_utf8()));
        Some(token)
    })
}

/// The line up to its comment. Two slashes inside a string, as in a URL, start no comment.
fn without_comment(line: &str) -> &str {
    let mut is_in_string = false;
    let mut characters = line.char_indices();
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '\'' if !is_in_string && line[index..].starts_with("'\"'") => _ = characters.next(),
            '"' => is_in_string = !is_in_string,
            '/' if !is_in_string && line[index..].starts_with("//") => return &line[..index],
            _ => {}
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::without_comment;

    #[test]
    fn only_a_real_comment_is_cut() {
        for code in [r#"f("https://a".to_string()); "#, r#"g('"', "\"//"); "#] {
            assert_eq!(without_comment(&format!("{code}// \"why\"")), code);
        }
    }
}

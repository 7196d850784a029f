//! Takes the compiler's names for functions and types apart, and writes them as a person would.

/// The rough limits, in bytes, on the length of a name without module paths and with them.
const LONGEST_SHORT_NAME: usize = 300;
const LONGEST_PATH: usize = 2000;

/// Each character, with its index and the number of brackets around it.
fn with_depths(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let mut depth = 0_usize;
    text.char_indices().map(move |(index, character)| {
        let is_arrow = character == '>' && text[..index].ends_with('-');
        if matches!(character, '>' | ')' | ']' | '}') && !is_arrow {
            depth = depth.saturating_sub(1);
        }
        let around = depth;
        if matches!(character, '<' | '(' | '[' | '{') {
            depth += 1;
        }
        (index, character, around)
    })
}

/// Splits at each `separator` that is outside all brackets.
pub(crate) fn split_outside<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, _, depth) in with_depths(text) {
        if depth == 0 && index >= start && text[index..].starts_with(separator) {
            parts.push(&text[start..index]);
            start = index + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Shortens `name` to about `most` bytes, by leaving out what is nested deepest.
fn abridge(name: String, most: usize) -> String {
    if name.len() <= most {
        return name;
    }
    let mut bytes_at_depth = Vec::new();
    for (_, character, depth) in with_depths(&name) {
        bytes_at_depth.resize(bytes_at_depth.len().max(depth + 1), 0);
        bytes_at_depth[depth] += character.len_utf8();
    }
    let mut length = 0;
    let too_deep = bytes_at_depth.iter().position(|bytes| {
        length += bytes;
        length > most
    });
    let too_deep = too_deep.unwrap_or(0).max(1);

    let mut short = String::new();
    for (_, character, depth) in with_depths(&name) {
        if depth < too_deep && short.len() < 2 * most {
            short.push(character);
        } else if !short.ends_with('…') {
            short.push('…');
        }
    }
    short
}

/// Whether the path of a type or a function is in std. hashbrown counts, as std's hash table.
pub fn is_of_std(path: &str) -> bool {
    const CRATES: [&str; 4] = ["core::", "alloc::", "std::", "hashbrown::"];
    CRATES.iter().any(|start| path.starts_with(start))
}

pub(crate) fn demangle(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

/// The arguments of `name<A, B>`.
pub(crate) fn trailing_generics(name: &str) -> Vec<String> {
    match name.strip_suffix('>').and_then(|it| it.split_once('<')) {
        Some((_, list)) => {
            Vec::from_iter(split_outside(list, ",").iter().map(|it| it.trim().into()))
        }
        None => Vec::new(),
    }
}

/// The type in `<Type>`, `<Type as Trait>` or `<impl Trait for Type>`.
fn self_type(segment: &str) -> Option<&str> {
    let inner = segment.strip_prefix('<')?.strip_suffix('>')?;
    match inner.strip_prefix("impl ") {
        Some(inner) => split_outside(inner, " for ").pop(),
        None => Some(split_outside(inner, " as ")[0]),
    }
}

/// The generic arguments in a v0 name, in the order in which DWARF lists them. For
/// `<Vec<A>>::extend::<B>`, those are `A` and `B`.
pub(crate) fn v0_generics(function: &str) -> Vec<String> {
    let mut segments = split_outside(function, "::");
    segments[0] = self_type(segments[0]).unwrap_or_default();
    segments.into_iter().flat_map(trailing_generics).collect()
}

/// The generic arguments of a method's `Self` type, and whether they are real types. A legacy
/// mangled name has only the parameters that the `impl` was written with, such as `T`.
pub(crate) fn self_arguments(function: &str) -> (Vec<String>, bool) {
    let mut outwards = split_outside(function, "::").into_iter().rev().skip(1);
    let Some(owner) = outwards.find(|segment| segment.contains('<')) else {
        return (Vec::new(), false);
    };
    let mut arguments = trailing_generics(self_type(owner).unwrap_or(owner));
    arguments.retain(|argument| !argument.starts_with('\''));
    let is_parameter = |word: &str| word == "_" || word.starts_with(char::is_uppercase);
    let has_parameter = |argument: &String| {
        let mut words = argument.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':'));
        words.any(is_parameter)
    };
    let are_real = !arguments.iter().any(has_parameter);
    (arguments, are_real)
}

/// The names of the parameters that an `impl` declares, without its lifetimes. For `impl<'a, T:
/// Clone, const N: usize> List<T, N> {`, those are `T` and `N`.
pub(crate) fn impl_parameters(line: &str) -> Vec<String> {
    let (_, rest) = line.split_once("impl").unwrap_or_default();
    let list = &rest[..rest.len() - skip_generics(rest).len()];
    let mut names = Vec::new();
    for parameter in trailing_generics(list) {
        let name = parameter.split(':').next().unwrap_or_default();
        if !name.starts_with('\'') {
            names.push(name.trim_start_matches("const ").trim().into());
        }
    }
    names
}

/// A function's path without generics, traits or closures, so that it is the same under either
/// mangling and does not change when code moves.
pub(crate) fn plain_function(function: &str) -> String {
    let mut path = Vec::new();
    for (index, segment) in split_outside(function, "::").into_iter().enumerate() {
        match self_type(segment) {
            Some(owner) if index == 0 || segment.starts_with("<impl ") => {
                // A type that is declared inside a method has that method's `impl` in its path, so
                // the type's path must be simplified too.
                if owner.contains("::<impl ") || (owner.starts_with('<') && owner.contains(" as "))
                {
                    path = vec![plain_function(owner)];
                } else {
                    path = vec![owner.split('<').next().unwrap_or(owner).into()];
                }
            }
            Some(_) => {}
            None if segment.starts_with('{') => {}
            None => path.extend(segment.split('<').next().map(String::from)),
        }
    }
    if path.is_empty() {
        "closure".into()
    } else {
        abridge(path.join("::"), LONGEST_PATH)
    }
}

/// Removes the default generic arguments that nobody writes (`Global` and `RandomState`) from a
/// type's full path, and shortens the path if it is very long.
pub fn type_path(path: &str) -> String {
    let path = path
        .replace(", alloc::alloc::Global", "")
        .replace(", std::hash::random::RandomState", "");
    abridge(path, LONGEST_PATH)
}

/// A type's name without module paths. A closure or a future is named after its function.
pub fn short_type(path: &str) -> String {
    let mut short = String::new();
    let mut rest = path;
    while let Some(start) = rest.find(|c: char| c.is_alphabetic() || c == '_') {
        short.push_str(&rest[..start]);
        let (segments, after) = take_path(&rest[start..]);
        let last = segments[segments.len() - 1];
        if last.starts_with('{') {
            short.push_str(&describe_anonymous(&segments));
            rest = skip_generics(after);
        } else {
            short.push_str(last);
            rest = after;
        }
    }
    abridge(short + rest, LONGEST_SHORT_NAME)
}

/// Describes a type that has no name: `app::work::{closure_env#0}` is `closure in app::work`.
fn describe_anonymous(segments: &[&str]) -> String {
    let what = match segments[segments.len() - 1] {
        last if last.starts_with("{async_fn_env") => "async fn",
        last if last.starts_with("{async_block_env") => "async block in",
        _ => "closure in",
    };
    let mut named = segments.to_vec();
    named.retain(|segment| !segment.starts_with('{'));
    let function = named[named.len().saturating_sub(2)..].join("::");
    format!("{what} {function}")
}

/// Splits a path such as `a::b::{closure#0}` off the start of `text`. Returns the path's segments
/// and the rest of the text.
fn take_path(mut text: &str) -> (Vec<&str>, &str) {
    let mut segments = Vec::new();
    loop {
        let end = if text.starts_with('{') {
            text.find('}').map(|brace| brace + 1)
        } else {
            text.find(|c: char| !c.is_alphanumeric() && c != '_')
        };
        let (segment, mut rest) = text.split_at(end.unwrap_or(text.len()));
        segments.push(segment);
        // v0 puts a generic function's arguments before the name of its closure.
        if skip_generics(rest).starts_with("::{") {
            rest = skip_generics(rest);
        }
        match rest.strip_prefix("::") {
            Some(next) => text = next,
            None => return (segments, rest),
        }
    }
}

fn skip_generics(text: &str) -> &str {
    if !text.starts_with('<') {
        return text;
    }
    let closing = with_depths(text).skip(1).find(|&(_, _, depth)| depth == 0);
    closing.map_or("", |(index, _, _)| &text[index + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_read_as_written() {
        for (path, short) in [
            ("alloc::vec::Vec<app::Order>", "Vec<Order>"),
            (
                "(u8, &mut [app::주문; 3], fn(a::B) -> c::D)",
                "(u8, &mut [주문; 3], fn(B) -> D)",
            ),
            (
                "app::work::{closure_env#0}<a::B<u8>>",
                "closure in app::work",
            ),
            ("app::work<u8>::{closure#1}", "closure in app::work"),
            (
                "a::Map<app::{impl#3}::run::{async_block_env#1}, u8>",
                "Map<async block in app::run, u8>",
            ),
            ("app::fetch::{async_fn_env#0}", "async fn app::fetch"),
        ] {
            assert_eq!(short_type(path), short);
        }
    }

    #[test]
    fn a_huge_type_loses_its_innermost_parts() {
        let nested = "app::Layer<app::Part, ".repeat(3500) + "u8" + &">".repeat(3500);
        let short = short_type(&type_path(&nested));
        assert!(
            short.starts_with("Layer<Part, Layer<Part, ") && short.contains("<…>>>"),
            "{short}"
        );
        assert!(short.len() <= 2 * LONGEST_SHORT_NAME);
        assert_eq!(short.matches('<').count(), short.matches('>').count());

        let wide = format!("app::All<({})>", "app::Part, ".repeat(7000));
        assert_eq!(short_type(&type_path(&wide)), "All<(…)>");
    }

    #[test]
    fn both_manglings_give_one_name() {
        for name in [
            "app::Parser<T>::key::{{closure}}",
            "<app::Parser<u8>>::key::<fn() -> u8>::{closure#0}",
            "<app::Parser<T> as core::Trait<U>>::key",
            "other::<impl core::Trait for app::Parser<T>>::key",
        ] {
            assert_eq!(plain_function(name), "app::Parser::key");
        }
        let visitor = "<app::de::<impl a::Deserialize for app::Value>::deserialize::ValueVisitor as a::Visitor>::visit_map";
        assert_eq!(
            plain_function(visitor),
            "app::Value::deserialize::ValueVisitor::visit_map"
        );
        assert_eq!(
            v0_generics("<a::Vec<(u8, u8)> as a::Extend<b::C>>::extend::<d::E>"),
            ["(u8, u8)", "d::E"]
        );
    }
}

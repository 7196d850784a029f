//! Takes the compiler's names for functions and types apart, and writes them as a person would.

/// Splits at each `separator` that is outside all brackets.
pub(crate) fn split_outside<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0i32);
    for (index, character) in text.char_indices() {
        if depth == 0 && index >= start && text[index..].starts_with(separator) {
            parts.push(&text[start..index]);
            start = index + separator.len();
        }
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if text[..index].ends_with('-') => {}
            '>' | ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The arguments of `name<A, B>`.
pub(crate) fn trailing_generics(name: &str) -> Vec<String> {
    let list = name.split_once('<').and_then(|(_, list)| list.strip_suffix('>'));
    list.map_or_else(Vec::new, |list| {
        split_outside(list, ",").into_iter().map(|argument| argument.trim().into()).collect()
    })
}

/// The type in `<Type>`, `<Type as Trait>` or `<impl Trait for Type>`.
fn self_type(segment: &str) -> Option<&str> {
    let inner = segment.strip_prefix('<')?.strip_suffix('>')?;
    match inner.strip_prefix("impl ") {
        Some(inner) => split_outside(inner, " for ").pop(),
        None => Some(split_outside(inner, " as ")[0]),
    }
}

/// For `<Vec<A>>::extend::<B>`, `A` and `B`: the order in which DWARF lists them.
pub(super) fn v0_generics(function: &str) -> Vec<String> {
    let segments = split_outside(function, "::");
    let mut generics = self_type(segments[0]).map(trailing_generics).unwrap_or_default();
    generics.extend(segments[1..].iter().flat_map(|segment| trailing_generics(segment)));
    generics
}

/// A function's path without generics, traits or closures, so that it is the same under either
/// mangling and does not change when code moves.
pub(super) fn plain_function(function: &str) -> String {
    let mut path = Vec::new();
    for (index, segment) in split_outside(function, "::").into_iter().enumerate() {
        match self_type(segment) {
            Some(owner) if index == 0 || segment.starts_with("<impl ") => {
                path = vec![owner.split('<').next().unwrap_or(owner)];
            }
            Some(_) => {}
            None if segment.starts_with('{') => {}
            None => path.extend(segment.split('<').next()),
        }
    }
    if path.is_empty() { "closure".into() } else { path.join("::") }
}

/// `Parser::key` for a method, and the bare name for a function.
pub(super) fn short_function(function: &str) -> &str {
    let mut segments = function.rsplit("::");
    match (segments.next(), segments.next()) {
        (Some(name), Some(owner)) if owner.starts_with(char::is_uppercase) => {
            &function[function.len() - name.len() - 2 - owner.len()..]
        }
        (name, _) => name.unwrap_or(function),
    }
}

/// Drops the default arguments that nobody writes.
pub(crate) fn without_defaults(path: &str) -> String {
    path.replace(", alloc::alloc::Global", "").replace(", std::hash::random::RandomState", "")
}

/// Drops module paths, and says which function a closure or future is in.
pub(super) fn short_type(path: &str) -> String {
    let mut short = String::new();
    let mut rest = path;
    while let Some(start) = rest.find(|c: char| c.is_alphabetic() || c == '_') {
        short.push_str(&rest[..start]);
        let (segments, after) = take_path(&rest[start..]);
        rest = after;
        let last = segments[segments.len() - 1];
        match last.trim_start_matches('{').split(['#', ':']).next().filter(|_| last.starts_with('{')) {
            None => short.push_str(last),
            Some(what) => {
                short.push_str(match what {
                    "async_fn_env" => "async fn ",
                    "async_block_env" => "async block in ",
                    _ => "closure in ",
                });
                let named: Vec<_> = segments.iter().copied().filter(|segment| !segment.starts_with('{')).collect();
                short.push_str(&named[named.len().saturating_sub(2)..].join("::"));
                rest = skip_generics(rest);
            }
        }
    }
    short + rest
}

/// Takes `a::b::{closure#0}` from the start of `text`.
fn take_path(mut text: &str) -> (Vec<&str>, &str) {
    let mut segments = Vec::new();
    loop {
        let end = match text.starts_with('{') {
            true => text.find('}').map(|brace| brace + 1),
            false => text.find(|c: char| !c.is_alphanumeric() && c != '_'),
        };
        let (segment, rest) = text.split_at(end.unwrap_or(text.len()));
        segments.push(segment);
        // v0 puts a generic function's arguments before the name of its closure.
        let rest = Some(skip_generics(rest)).filter(|after| after.starts_with("::{")).unwrap_or(rest);
        match rest.strip_prefix("::") {
            Some(next) => text = next,
            None => return (segments, rest),
        }
    }
}

fn skip_generics(text: &str) -> &str {
    match text.strip_prefix('<') {
        Some(inside) => inside.get(split_outside(inside, ">")[0].len() + 1..).unwrap_or_default(),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_read_as_written() {
        for (path, short) in [
            ("alloc::vec::Vec<app::Order>", "Vec<Order>"),
            ("(u8, &mut [app::주문; 3], fn(a::B) -> c::D)", "(u8, &mut [주문; 3], fn(B) -> D)"),
            ("app::work::{closure_env#0}<a::B<u8>>", "closure in app::work"),
            ("app::work<u8>::{closure#1}", "closure in app::work"),
            ("a::Map<app::{impl#3}::run::{async_block_env#1}, u8>", "Map<async block in app::run, u8>"),
            ("app::fetch::{async_fn_env#0}", "async fn app::fetch"),
        ] {
            assert_eq!(short_type(path), short);
        }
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
        assert_eq!((short_function("app::Parser::key"), short_function("app::parse")), ("Parser::key", "parse"));
        assert_eq!(v0_generics("<a::Vec<(u8, u8)> as a::Extend<b::C>>::extend::<d::E>"), ["(u8, u8)", "d::E"]);
    }
}

//! Carries a user's comments from a baseline to its next version.
//!
//! A comment stays with its key or table. If that has gone, it moves up to the
//! nearest table that is left, or else to the end of the file.

use toml_edit::{Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

/// The comments of one key or table.
struct Comments<'a> {
    above: Vec<&'a str>,
    beside: Vec<&'a str>,
}

pub(super) fn carry_over(old: &DocumentMut, new: &mut DocumentMut) {
    let mut at_end = carry_inside(old.as_table(), Some(new.as_table_mut()));
    at_end.extend(comments_in(Some(old.trailing())));
    if !at_end.is_empty() {
        new.set_trailing(format!("\n{}", as_lines(&at_end)));
    }
}

/// Writes the comments inside `old` into `new`, which is `None` if that table has gone.
/// Returns the comments that found no place there.
fn carry_inside<'a>(old: &'a dyn TableLike, mut new: Option<&mut Table>) -> Vec<&'a str> {
    let mut homeless = Vec::new();
    for (name, item) in old.iter() {
        let Comments { mut above, beside } = comments_of(old, name, item);
        let mut later = new.as_mut().and_then(|new| new.get_key_value_mut(name));
        if let Some(inner) = item.as_table_like() {
            let table = later.as_mut().and_then(|(_, item)| item.as_table_mut());
            above.extend(carry_inside(inner, table));
        }
        let suffix = String::from_iter(beside.iter().map(|comment| format!(" {comment}")));
        match later {
            _ if above.is_empty() && beside.is_empty() => {}
            // An implicit table has no line of its own to hold a comment.
            Some((_, Item::Table(table))) if !table.is_implicit() => {
                *table.decor_mut() = Decor::new(format!("\n{}", as_lines(&above)), suffix);
            }
            Some((mut key, Item::Value(value))) => {
                key.leaf_decor_mut().set_prefix(as_lines(&above));
                value.decor_mut().set_suffix(suffix);
            }
            _ => homeless.extend(above.into_iter().chain(beside)),
        }
    }
    homeless
}

/// The comments of `item`, which has the key `name` in `table`.
fn comments_of<'a>(table: &'a dyn TableLike, name: &str, item: &'a Item) -> Comments<'a> {
    let of_key = table.key(name).and_then(|key| key.leaf_decor().prefix());
    let decor = item.as_table().map(Table::decor);
    let decor = decor.or(item.as_value().map(Value::decor));
    let mut above = Vec::from_iter(comments_in(of_key));
    above.extend(comments_in(decor.and_then(Decor::prefix)));
    let beside = Vec::from_iter(comments_in(decor.and_then(Decor::suffix)));
    // An update may remove any allocation site, so comments inside a list of sites are moved above
    // the list.
    for site in item.as_array_of_tables().into_iter().flatten() {
        above.extend(comments_around(site.decor()).chain(carry_inside(site, None)));
    }
    if let Some(list) = item.as_array() {
        above.extend(list.iter().map(Value::decor).flat_map(comments_around));
        above.extend(comments_in(Some(list.trailing())));
    }
    Comments { above, beside }
}

fn comments_around(decor: &Decor) -> impl Iterator<Item = &str> {
    comments_in(decor.prefix()).chain(comments_in(decor.suffix()))
}

fn comments_in(text: Option<&RawString>) -> impl Iterator<Item = &str> {
    let lines = text.and_then(RawString::as_str).unwrap_or_default().lines();
    lines.filter_map(|line| Some(line[line.find('#')?..].trim_end()))
}

fn as_lines(comments: &[&str]) -> String {
    comments.iter().map(|line| format!("{line}\n")).collect()
}

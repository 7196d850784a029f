//! Carries a user's comments from a baseline to its next version.
//!
//! A comment stays with its key or table. If that has gone, it moves up to the
//! nearest table that is left, or else to the end of the file.

use std::collections::BTreeMap;

use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

type Path = Vec<String>;

#[derive(Default)]
struct Comments {
    above: Vec<String>,
    beside: Vec<String>,
}

pub(super) fn carry_over(old: &DocumentMut, new: &mut DocumentMut) {
    let mut found = BTreeMap::new();
    collect(old.as_table(), &mut Path::new(), &mut found);
    let mut at_end = Vec::new();
    let mut placed = BTreeMap::<Path, Comments>::new();
    for (mut path, comments) in found {
        let length = path.len();
        while !path.is_empty() && !is_written(new, &path) {
            path.pop();
        }
        let lines = if path.is_empty() {
            &mut at_end
        } else {
            &mut placed.entry(path.clone()).or_default().above
        };
        lines.extend(comments.above);
        match placed.get_mut(&path) {
            Some(place) if path.len() == length => place.beside = comments.beside,
            Some(place) => place.above.extend(comments.beside),
            None => at_end.extend(comments.beside),
        }
    }
    for (path, comments) in placed {
        write(new.as_table_mut(), &path, &comments);
    }
    at_end.extend(lines_of(Some(old.trailing())));
    if !at_end.is_empty() {
        new.set_trailing(format!("\n{}", block(&at_end)));
    }
}

fn lines_of(text: Option<&RawString>) -> impl Iterator<Item = String> {
    let lines = text.and_then(RawString::as_str).unwrap_or_default().lines();
    lines.filter_map(|line| Some(line[line.find('#')?..].trim_end().to_owned()))
}

fn block(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn collect(table: &dyn TableLike, path: &mut Path, found: &mut BTreeMap<Path, Comments>) {
    for (name, item) in table.iter() {
        path.push(name.into());
        let mut comments = Comments::default();
        comments.above.extend(lines_of(
            table.key(name).and_then(|key| key.leaf_decor().prefix()),
        ));
        match item {
            Item::Table(table) => comments.add_decor(table.decor()),
            Item::Value(value) => {
                comments.add_decor(value.decor());
                if let Value::Array(list) = value {
                    comments.add_inside(list);
                }
            }
            Item::ArrayOfTables(tables) => {
                for table in tables {
                    comments.add_decor(table.decor());
                    collect(table, path, found);
                }
            }
            Item::None => {}
        }
        if !comments.above.is_empty() || !comments.beside.is_empty() {
            let known = found.entry(path.clone()).or_default();
            known.above.extend(comments.above);
            known.beside.extend(comments.beside);
        }
        if let Some(inner) = item.as_table_like() {
            collect(inner, path, found);
        }
        path.pop();
    }
}

impl Comments {
    fn add_decor(&mut self, decor: &Decor) {
        self.above.extend(lines_of(decor.prefix()));
        self.beside.extend(lines_of(decor.suffix()));
    }

    /// Sites come and go, so the comments among them move above their list.
    fn add_inside(&mut self, list: &Array) {
        for value in list {
            self.above.extend(lines_of(value.decor().prefix()));
            self.above.extend(lines_of(value.decor().suffix()));
        }
        self.above.extend(lines_of(Some(list.trailing())));
    }
}

/// Whether `path` has a line of its own in `document`.
fn is_written(document: &DocumentMut, path: &[String]) -> bool {
    let mut table = Some(document.as_table());
    for name in path {
        let Some(item) = table.and_then(|table| table.get(name)) else {
            return false;
        };
        table = item.as_table();
    }
    table.is_none_or(|table| !table.is_implicit())
}

fn write(table: &mut Table, path: &[String], comments: &Comments) {
    let Some((mut key, item)) = table.get_key_value_mut(&path[0]) else {
        return;
    };
    let beside: String = comments
        .beside
        .iter()
        .map(|comment| format!(" {comment}"))
        .collect();
    match item {
        Item::Table(inner) if path.len() > 1 => write(inner, &path[1..], comments),
        Item::Table(inner) => {
            *inner.decor_mut() = Decor::new(format!("\n{}", block(&comments.above)), beside)
        }
        Item::Value(value) => {
            key.leaf_decor_mut().set_prefix(block(&comments.above));
            value.decor_mut().set_suffix(beside);
        }
        _ => {}
    }
}

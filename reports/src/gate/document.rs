//! Writes a baseline as TOML. Each value has its own line, so that diffs are short and merges
//! rarely conflict.

use std::collections::BTreeMap;

use boxscore_format::results::{Metric, Range, Source};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Key, Table, Value, value};

use super::entry::{Entry, SiteEntry};

pub(super) const HEADING: &str =
    "# Allocations per call. `cargo boxscore check --update` writes this file.\n";

pub(super) fn write(
    format: u32,
    builds: &BTreeMap<String, String>,
    scenarios: &BTreeMap<String, BTreeMap<String, Entry>>,
) -> DocumentMut {
    let mut document = DocumentMut::new();
    let mut format_key = Key::new("format");
    format_key.leaf_decor_mut().set_prefix(HEADING);
    document.insert_formatted(&format_key, value(i64::from(format)));
    document["builds"] = Item::Table(Table::from_iter(builds));

    let mut targets = headless_table();
    let mut cases = headless_table();
    for (target, entries) in scenarios {
        let mut tables = headless_table();
        let mut suites = BTreeMap::<&str, Table>::new();
        for (name, entry) in entries {
            let is_case = Source::of_section(target) != Source::Suites && entry.fits_a_line();
            let prefix = format!("{}/", entry.suite);
            if let Some(rest) = name.strip_prefix(&prefix).filter(|_| is_case) {
                let figures = entry.steady().map(figure);
                let lines = suites.entry(&entry.suite).or_default();
                lines.insert_formatted(&quoted_key(rest), value(Array::from_iter(figures)));
            } else {
                tables.insert_formatted(&quoted_key(name), Item::Table(entry_table(entry)));
            }
        }
        targets[target] = Item::Table(tables);
        let mut by_suite = headless_table();
        for (suite, lines) in suites {
            by_suite.insert_formatted(&quoted_key(suite), Item::Table(lines));
        }
        cases[target] = Item::Table(by_suite);
    }
    document["scenarios"] = Item::Table(targets);
    document["cases"] = Item::Table(cases);
    document
}

fn headless_table() -> Table {
    let mut table = Table::new();
    table.set_implicit(true);
    table
}

/// A TOML key in quotes, even if it needs none, so that all names look alike.
fn quoted_key(name: &str) -> Key {
    let written = Value::from(name).to_string();
    written.parse().unwrap_or_else(|_| Key::new(name))
}

/// Writes an entry as a TOML table. Figures that are zero are left out, except `allocs` and
/// `first_allocs`, where the zero shows that the figure was measured.
fn entry_table(entry: &Entry) -> Table {
    let mut table = Table::new();
    table["suite"] = value(&entry.suite);
    if let Some(build) = &entry.build {
        table["build"] = value(build);
    }
    for metric in Metric::ALL {
        let Some(range) = entry.range(metric) else {
            continue;
        };
        if range.high > 0.0 || matches!(metric, Metric::Allocs | Metric::FirstAllocs) {
            table[metric.key()] = value(figure(range));
        }
    }
    if let Some(growth) = entry.growth {
        table["growth"] = value(growth.name());
    }
    if let Some(growth) = entry.bytes_growth {
        table["bytes_growth"] = value(growth.name());
    }
    for (key, sites) in [("sites", &entry.sites), ("first_sites", &entry.first_sites)] {
        if !sites.is_empty() {
            table[key] = value(site_list(sites));
        }
    }
    table
}

fn figure(range: Range) -> Value {
    if range.varies() {
        Value::from_iter([number(range.low), number(range.high)])
    } else {
        number(range.high)
    }
}

fn number(figure: f64) -> Value {
    let is_whole = figure.fract() == 0.0 && figure < i64::MAX as f64;
    if is_whole {
        (figure as i64).into()
    } else {
        figure.into()
    }
}

/// A TOML array of the allocation sites, with each site on its own line.
fn site_list(sites: &[SiteEntry]) -> Array {
    let mut list = Array::new();
    for site in sites {
        list.push_formatted(Value::from(site_table(site)).decorated("\n  ", ""));
    }
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    list
}

fn site_table(site: &SiteEntry) -> InlineTable {
    let mut table = InlineTable::new();
    table.insert("allocs", number(site.allocs));
    table.insert("bytes", number(site.bytes));
    if site.leak > 0.0 {
        table.insert("leak", number(site.leak));
    }
    let kind = serde_json::json!(site.kind);
    table.insert("kind", kind.as_str().unwrap_or_default().into());
    for (key, text) in [
        ("type", &site.type_name),
        ("in", &site.function),
        ("call", &site.call),
    ] {
        if let Some(text) = text {
            table.insert(key, text.into());
        }
    }
    if site.grows {
        table.insert("grows", true.into());
    }
    table
}

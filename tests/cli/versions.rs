//! The versions of a small project that `replay.rs` measures.

use std::collections::BTreeMap;

use crate::project::REPOSITORY;

const LIB: &str = "src/lib.rs";
const SUITE: &str = "benches/allocs.rs";

/// What a suite puts before the name of each scenario. `replay.rs` replaces it.
pub const NAME_PREFIX: &str = "\"no prefix\"";

#[derive(Clone)]
pub struct Version {
    pub files: BTreeMap<String, String>,
}

impl Version {
    /// `body` adds the scenarios, from line 4 on. It has the library as `app`, and passes each
    /// scenario's name through `named`.
    fn new(library: &str, body: &str) -> Version {
        let suite = format!(
            "#![allow(unused)] use std::hint::black_box; #[path = \"../src/lib.rs\"] mod app;\n\
            fn named(name: impl std::fmt::Display) -> String {{ format!(\"{{}}{{name}}\", {NAME_PREFIX}) }}\n\
            pub fn scenarios(suite: &mut boxscore::Suite) {{\n{body}\n}}\n"
        );
        let files = BTreeMap::from([(LIB.into(), library.into()), (SUITE.into(), suite)]);
        Version { files }
    }

    fn with(mut self, file: &str, text: &str) -> Version {
        self.files.insert(file.into(), text.into());
        self
    }

    #[track_caller]
    fn edit(&self, file: &str, old: &str, new: &str) -> Version {
        assert!(self.files[file].contains(old), "{file} has no {old:?}");
        self.clone().with(file, &self.files[file].replace(old, new))
    }
}

pub fn all() -> BTreeMap<&'static str, Version> {
    let families = [
        words(),
        capacities(),
        budgets(),
        parser(),
        memoised(),
        comparers(),
    ];
    families.into_iter().flatten().collect()
}

type Family = Vec<(&'static str, Version)>;

const WORDS: &str = "use std::hint::black_box;
pub mod util;

pub fn parse(key: &String) {
    black_box(key.clone());
    black_box(util::copy(key));
    let count = key.len();
    black_box(count);
}

pub fn join(key: &str) -> String {
    let mut text = String::with_capacity(64);
    for _ in 0..16 {
        text.push_str(key);
    }
    text
}
";

/// Nine scenarios call `parse`, and one calls `join`.
fn words() -> Family {
    let body = r#"for n in 1..=9 { let key = "k".repeat(n); suite.add(named(format!("parse/{n}")), move || app::parse(&key)).calls(2); }
        suite.add(named("join"), || app::join("four")).calls(2);"#;
    let util = "pub fn copy(key: &str) -> Vec<u8> {\n    key.as_bytes().to_vec()\n}\n";
    let start = Version::new(WORDS, body).with("src/util.rs", util);
    let with_line = |line: &str| {
        let last = "    black_box(count);\n";
        start.edit(LIB, last, &format!("{last}    {line}\n"))
    };
    let renamed = with_line("black_box(key.clone());")
        .edit(LIB, "util::copy", "util::duplicate")
        .edit("src/util.rs", "copy", "duplicate");
    let leaking = with_line("std::mem::forget(black_box(Box::new(1_u8)));")
        .edit(LIB, "black_box(key.clone())", "black_box(key.len())")
        .edit(
            LIB,
            "let count",
            "black_box([Box::new(7_u16), Box::new(8)]);\nlet count",
        );
    vec![
        (
            "words_with_a_second_copy",
            with_line("black_box(util::copy(&key[..]));"),
        ),
        ("words_with_a_second_clone_and_a_rename", renamed),
        ("words_with_a_leak_and_boxes_for_a_clone", leaking),
        (
            "words_with_less_capacity",
            start.edit(LIB, "with_capacity(64)", "with_capacity(4)"),
        ),
        (
            "words_with_1000_boxes",
            with_line("(0..1000).for_each(|n| drop(black_box(Box::new(n))));"),
        ),
        ("words", start),
    ]
}

const FILLED: &str = "pub fn work() -> Vec<u32> {
    let hint = 64;
    let mut list = empty(hint);
    fill(&mut list);
    list
}
fn empty(_room: usize) -> Vec<u32> {
    Vec::with_capacity(_room)
}
fn fill(list: &mut Vec<u32>) {
    (0..64).for_each(|n| list.push(n));
}
";

fn capacities() -> Family {
    let start = Version::new(FILLED, r#"suite.add(named("work"), app::work).calls(2);"#);
    vec![
        (
            "filled_with_a_low_hint",
            start.edit(LIB, "hint = 64", "hint = 2"),
        ),
        (
            "filled_with_no_capacity",
            start.edit(LIB, "with_capacity(_room)", "new()"),
        ),
        ("filled", start),
    ]
}

fn budgets() -> Family {
    let body = r#"suite.add(named("kept"), || (black_box(String::from("larger and older")), std::mem::forget(black_box(Box::new(1_u8))))).calls(2);
        suite.add(named("old"), || Box::new(1_u16)).calls(2);"#;
    let start = Version::new("", body);
    let budget = "))).calls(2).budget(boxscore::Budget::new().leaked_bytes(0));";
    let budgeted = start
        .edit(SUITE, "))).calls(2);", budget)
        .edit(SUITE, "\"old\"", "\"new\"");
    vec![
        ("leaky", start),
        ("leaky_with_a_budget_and_a_new_name", budgeted),
    ]
}

pub const PARSER: &str = "pub struct Parser(pub String);
impl Parser {
    #[inline(never)]
    pub fn key(&self) -> (String, Box<u8>, Vec<u8>) {
        let key = String::from(self.0.as_str());
        (key, Box::new(1), vec![1])
    }
}
";
/// The edit that adds a clone to `PARSER`.
pub const CLONE: [&str; 2] = [
    "        (key,",
    "        std::hint::black_box(key.clone());\n        (key,",
];

fn parser() -> Family {
    let body = r#"let parser = app::Parser("key".into()); suite.add(named("parse/small"), move || parser.key()); suite.add(named("other"), || 1);"#;
    let start = Version::new(PARSER, body);
    vec![
        ("parser_with_a_clone", start.edit(LIB, CLONE[0], CLONE[1])),
        (
            "parser_with_a_new_name",
            start.edit(SUITE, "\"other\"", "\"another\""),
        ),
        ("parser", start),
    ]
}

fn memoised() -> Family {
    let body = r#"static TABLE: std::sync::OnceLock<Vec<Box<u32>>> = std::sync::OnceLock::new();
        suite.add(named("table"), || TABLE.get_or_init(|| (0..10).map(Box::new).collect()).len());
        for one in suite.add_sizes(&named("rows"), [10, 30, 100], |n| move || (0..n).map(|_| vec![0u8; 8]).collect::<Vec<_>>()) { one.calls(2); }
        let mut calls = 0;
        suite.add(named("rare leak"), move || { calls += 1; if calls == 500 { std::mem::forget(black_box(vec![1u8; 900])) } }).budget(boxscore::Budget::new().leaked_bytes(1000));"#;
    let start = Version::new("", body);
    let worse = start
        .edit(SUITE, "0..10)", "0..10_000)")
        .edit(SUITE, "0u8; 8", "0u8; 100 * n")
        .edit(SUITE, "leaked_bytes(1000)", "leaked_bytes(10)");
    vec![("memoised", start), ("memoised_and_larger", worse)]
}

/// The catalogue's own list, with one comparer and then another.
fn comparers() -> Family {
    let body = r#"use app::*;
        #[derive(Clone, Copy, PartialEq, Eq)] enum Colour { Red, Green }
        impl Enum for Colour { const UNDERLYING: Underlying = Underlying::U8; fn bits(self) -> u64 { self as u64 } }
        let list = List::new(Mono, [Colour::Red, Colour::Green]);
        suite.add(named("contains"), move || list.contains(Colour::Red));"#;
    let modules = ["collections", "comparers", "underlying"];
    let library = modules.map(|module| format!("mod {module}; pub use {module}::*;\n"));
    let mut start = Version::new(&library.concat(), body);
    for module in modules {
        let text = std::fs::read_to_string(format!("{REPOSITORY}/scenarios/src/enums/{module}.rs"));
        start = start.with(&format!("src/{module}.rs"), &text.unwrap());
    }
    vec![
        ("list_that_boxes", start.edit(SUITE, "Mono", "Boxed")),
        ("list", start),
    ]
}

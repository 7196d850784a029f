//! Adds scenarios to a suite, and keeps what the report says about each.

use std::collections::HashMap;

use boxscore::{Scenario, Suite};
use boxscore_format::results::Lesson;

use crate::reference;

/// A source file, and the first words of items in it, such as `fn contains`.
pub(crate) type Items = (&'static str, &'static [&'static str]);

#[derive(Clone)]
pub(crate) struct Notes {
    pub(crate) about: &'static str,
    pub(crate) code: Vec<Items>,
    /// The row of `reference/per-call.csv` to show, where it is not the scenario's own name.
    pub(crate) case: Option<&'static str>,
}

impl Notes {
    pub(crate) fn new(about: &'static str, code: impl Into<Vec<Items>>) -> Notes {
        Notes {
            about,
            code: code.into(),
            case: None,
        }
    }

    pub(crate) fn case(self, case: &'static str) -> Notes {
        Notes {
            case: Some(case),
            ..self
        }
    }
}

pub(crate) struct Catalogue<'a> {
    suite: &'a mut Suite,
    notes: HashMap<String, Notes>,
}

impl<'a> Catalogue<'a> {
    pub(crate) fn new(suite: &'a mut Suite) -> Catalogue<'a> {
        Catalogue {
            suite,
            notes: HashMap::new(),
        }
    }

    pub(crate) fn add<T: 'static>(
        &mut self,
        name: &str,
        notes: Notes,
        body: impl FnMut() -> T + 'static,
    ) -> &mut Scenario {
        self.notes.insert(name.into(), notes);
        self.suite.add(name, body)
    }

    pub(crate) fn add_sizes<B: FnMut() -> bool + 'static>(
        &mut self,
        name: &str,
        notes: Notes,
        sizes: &[usize],
        body_for: impl FnMut(usize) -> B,
    ) {
        for scenario in self.suite.add_sizes(name, sizes.iter().copied(), body_for) {
            self.notes
                .insert(scenario.calls(10).name().into(), notes.clone());
        }
    }

    pub(crate) fn lesson(&self, name: &str) -> Option<Lesson> {
        let Notes { about, code, case } = self.notes.get(name)?;
        let items = code
            .iter()
            .flat_map(|(source, starts)| starts.iter().map(|start| item(source, start)));
        Some(Lesson {
            about: (*about).into(),
            code: items.collect::<Vec<_>>().join("\n"),
            reference: reference::per_call(case.unwrap_or(name)),
        })
    }
}

/// Cuts an item and its comments out of a file that rustfmt has laid out.
fn item(source: &str, start: &str) -> String {
    let lines: Vec<_> = source.lines().collect();
    let begins = |line: &&str| {
        line.trim_start()
            .trim_start_matches("pub(super) ")
            .trim_start_matches("pub ")
            .starts_with(start)
    };
    let first = lines
        .iter()
        .position(begins)
        .unwrap_or_else(|| panic!("the catalogue has no item `{start}`"));
    let indent = lines[first].len() - lines[first].trim_start().len();
    let is_preamble =
        |line: &&&str| line.trim_start().starts_with("///") || line.trim_start().starts_with("#[");
    let preamble = lines[..first].iter().rev().take_while(is_preamble).count();
    let ends = |line: &&str| {
        line.get(indent..)
            .is_some_and(|line| !line.starts_with(' ') && line.ends_with(['}', ';']))
    };
    let length = lines[first..].iter().position(ends).unwrap_or(0);
    lines[first - preamble..=first + length]
        .iter()
        .map(|line| line.get(indent..).unwrap_or("").to_owned() + "\n")
        .collect()
}

//! Adds scenarios to a suite, and keeps what the report says about each.

use std::collections::HashMap;

use boxscore::{Scenario, Suite};
use boxscore_format::results::Lesson;

use crate::reference;

/// The text of a source file, and how each item to show from it begins, such as `fn contains`.
type Items = (&'static str, &'static [&'static str]);

/// What the report says about a scenario.
#[derive(Clone, Default)]
struct Notes {
    about: &'static str,
    code: Vec<Items>,
    /// The row of `reference/per-call.csv` to show, where it is not the scenario's own name.
    case: Option<&'static str>,
}

/// A suite, with a lesson for each scenario. `teach`, `show` and `case` set up a lesson, and each
/// scenario that is added after them gets it.
pub(crate) struct Catalogue<'a> {
    suite: &'a mut Suite,
    current: Notes,
    notes: HashMap<String, Notes>,
}

impl<'a> Catalogue<'a> {
    pub(crate) fn new(suite: &'a mut Suite) -> Catalogue<'a> {
        Catalogue {
            suite,
            current: Notes::default(),
            notes: HashMap::new(),
        }
    }

    /// Starts a lesson. `about` says what it shows, and how to avoid the cost.
    pub(crate) fn teach(&mut self, about: &'static str) -> &mut Self {
        self.current = Notes {
            about,
            ..Notes::default()
        };
        self
    }

    /// Adds code to the current lesson: the items of `source` that begin with the words in `items`.
    pub(crate) fn show(&mut self, source: &'static str, items: &'static [&str]) -> &mut Self {
        self.current.code.push((source, items));
        self
    }

    /// Names the lesson's row in `reference/per-call.csv`.
    pub(crate) fn case(&mut self, case: impl Into<Option<&'static str>>) -> &mut Self {
        self.current.case = case.into();
        self
    }

    pub(crate) fn add<T: 'static>(
        &mut self,
        name: &str,
        body: impl FnMut() -> T + 'static,
    ) -> &mut Scenario {
        self.notes.insert(name.into(), self.current.clone());
        self.suite.add(name, body)
    }

    pub(crate) fn add_sizes<B: FnMut() -> bool + 'static>(
        &mut self,
        name: &str,
        sizes: &[usize],
        body_for: impl FnMut(usize) -> B,
    ) {
        for scenario in self.suite.add_sizes(name, sizes.iter().copied(), body_for) {
            let name = scenario.calls(10).name().into();
            self.notes.insert(name, self.current.clone());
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

/// The first item in `source` that begins with `start`, with its docs. Relies on rustfmt's layout.
fn item(source: &str, start: &str) -> String {
    let lines: Vec<_> = source.lines().collect();
    let begins = |line: &&str| {
        let line = line.trim_start().trim_start_matches("pub(super) ");
        line.trim_start_matches("pub ").starts_with(start)
    };
    let Some(first) = lines.iter().position(begins) else {
        panic!("the catalogue has no item `{start}`");
    };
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

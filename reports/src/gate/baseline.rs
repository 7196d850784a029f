//! The baseline: a file in version control that holds each scenario's expected figures.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;

use boxscore_format::results::{Results, Source};
use serde::Deserialize;

use super::entry::{Entry, Line};
use super::{comments, document};
use crate::error::{Error, brief, check_format};

/// The version of the baseline format that this release writes. Format 2 added the first call's
/// figures and `bytes_growth`, and format 3 added `cases`. Earlier formats can still be read.
const FORMAT: u32 = 3;
// The TOML parser allocates for every token before it validates any. To bound that memory, the
// length of each line and the number of punctuation marks are checked before parsing.
const LONGEST_LINE: usize = 1 << 20;
const MOST_MARKS: usize = 3_000_000;

/// The expected figures of each scenario, grouped into sections. Each target triple has separate
/// sections for its suites, its tests and its benchmarks.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    format: u64,
    /// The toolchain, profile and features, by section.
    #[serde(default)]
    pub(super) builds: BTreeMap<String, String>,
    /// The expected figures, by section and then by scenario name.
    #[serde(default)]
    pub(super) scenarios: BTreeMap<String, BTreeMap<String, Entry>>,
    /// The one-line entries of tests and benchmarks, keyed by section, then by suite, then by the
    /// name without its suite. `parse` moves them into `scenarios` and leaves this empty.
    #[serde(default)]
    cases: BTreeMap<String, BTreeMap<String, BTreeMap<String, Line>>>,
    /// The file's original text, from which `render` copies the user's comments. `None` if the text
    /// has no `#` after its heading.
    #[serde(skip)]
    commented_text: Option<String>,
}

impl Baseline {
    /// The largest baseline that is read.
    pub const MOST_BYTES: u64 = 16 << 20;

    /// Reads a baseline file.
    pub fn parse(text: &str) -> Result<Baseline, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }

        if let Some(flaw) = obvious_flaw(text) {
            return Err(invalid(flaw));
        }
        let parsed = toml::from_str::<Baseline>(text);
        // A file from a newer release may fail to parse. Its format number is then read alone, so
        // that the error says to upgrade and does not call the file corrupt.
        let format = match &parsed {
            Ok(baseline) => baseline.format,
            Err(_) => toml::from_str::<Version>(text).map_or(1, |file| file.format),
        };
        if format == 0 {
            return Err(invalid("there is no format 0"));
        }
        check_format(format, FORMAT)?;
        let mut baseline =
            parsed.map_err(|error| invalid(format!("it is corrupt or cut short: {error}")))?;
        for (target, suites) in std::mem::take(&mut baseline.cases) {
            let entries = baseline.scenarios.entry(target).or_default();
            for (suite, lines) in suites {
                for (rest, line) in lines {
                    let (name, entry) = (format!("{suite}/{rest}"), line.into_entry(&suite));
                    if entries.insert(name.clone(), entry).is_some() {
                        return Err(invalid(format!("it has {name:?} twice")));
                    }
                }
            }
        }
        let body = text.strip_prefix(document::HEADING).unwrap_or(text);
        baseline.commented_text = body.contains('#').then(|| text.into());
        Ok(baseline)
    }

    /// A new baseline that holds the figures of `results`.
    pub fn of(results: &Results) -> Baseline {
        let mut baseline = Baseline::default();
        baseline.update(results);
        baseline
    }

    /// The entries of one section, by name. A section that the baseline lacks has none.
    pub(super) fn entries(&self, section: &str) -> &BTreeMap<String, Entry> {
        static NONE: BTreeMap<String, Entry> = BTreeMap::new();

        self.scenarios.get(section).unwrap_or(&NONE)
    }

    /// Whether the baseline has a section named `target`. The name comes from `Results::section`.
    pub fn has_section(&self, target: &str) -> bool {
        self.scenarios.contains_key(target)
    }

    /// The names of its scenarios, in every section.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.scenarios.values().flat_map(BTreeMap::keys);
        names.map(String::as_str)
    }

    /// The packages whose suites have entries, on any target.
    pub fn packages(&self) -> BTreeSet<&str> {
        let entries = self.scenarios.values().flat_map(BTreeMap::values);
        entries
            .filter_map(|entry| Some(entry.suite.split_once('/')?.0))
            .collect()
    }

    /// Stores the figures of `results` in their section. A scenario that exists but was not run
    /// keeps its figures. Removes the scenarios that no longer exist, and returns their names.
    pub fn update(&mut self, results: &Results) -> Vec<String> {
        let target = &results.section();
        let settings = results.build.settings();
        let old_settings = self.builds.insert(target.clone(), settings.clone());
        let entries = self.scenarios.entry(target.clone()).or_default();

        let measured = HashSet::<_>::from_iter(results.scenarios.iter().map(|one| &one.name));
        let is_gone = |name: &String, entry: &mut Entry| {
            !measured.contains(name) && results.selection.covers(&entry.suite, name)
        };
        let gone = Vec::from_iter(entries.extract_if(.., is_gone).map(|(name, _)| name));
        for entry in entries.values_mut() {
            let built_with = entry.build.take().or_else(|| old_settings.clone());
            entry.build = built_with.filter(|build| *build != settings);
        }
        for scenario in results.finished() {
            let mut entry = Entry::of(scenario);
            if let Some(old) = entries.remove(&scenario.name) {
                entry.keep_unmeasured(old, scenario);
            }
            if results.selection.source != Source::Suites {
                // A test or benchmark is stored as one line of figures, with no room for sites.
                entry.sites.clear();
            }
            entries.insert(scenario.name.clone(), entry);
        }
        gone
    }

    /// The file's text, with the comments of the file that it was read from.
    pub fn render(&self) -> String {
        let mut document = document::write(FORMAT, &self.builds, &self.scenarios);
        if let Some(Ok(old)) = self.commented_text.as_deref().map(str::parse) {
            comments::carry_over(&old, &mut document);
        }
        document.to_string()
    }
}

fn invalid(cause: impl Display) -> Error {
    let cause = brief(cause);
    Error(format!(
        "{cause}\nRestore it from version control, or delete it and run `cargo boxscore check --update`"
    ))
}

/// What is wrong with the text, as far as can be told without parsing it.
fn obvious_flaw(text: &str) -> Option<String> {
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Some("it is empty".into());
    }
    for (index, line) in text.lines().enumerate() {
        if line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>") {
            let number = index + 1;
            return Some(format!(
                "it has merge conflict markers at line {number}. Keep either side, and then update it"
            ));
        }
        if line.len() > LONGEST_LINE {
            return Some(format!("it has a line of over {LONGEST_LINE} bytes"));
        }
    }
    let is_mark = |byte: &u8| b"[]{},.=\n".contains(byte);
    let marks = text.bytes().filter(is_mark).count();
    (marks > MOST_MARKS).then(|| format!("it has over {MOST_MARKS} lines, brackets and separators"))
}

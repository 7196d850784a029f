//! The committed file of expected counts.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use boxscore::results::Results;
use serde::Deserialize;

use super::entry::{Entry, quoted};
use crate::{Error, brief};

const FORMAT: u32 = 1;
// The parser takes memory for every token before it checks any, so these are counted first.
const LONGEST_LINE: usize = 1 << 20;
const MOST_MARKS: usize = 3_000_000;

/// Expected counts, for each target.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    format: u64,
    /// The toolchain, profile and features, by target.
    #[serde(default)]
    pub(super) builds: BTreeMap<String, String>,
    /// By target, and then by name.
    #[serde(default)]
    pub(super) scenarios: BTreeMap<String, BTreeMap<String, Entry>>,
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
        if text.trim_start_matches('\u{feff}').trim().is_empty() {
            return Err(Error::Baseline("it is empty".into()));
        }
        if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
            return Err(Error::Baseline(format!(
                "it has merge conflict markers at line {}. Keep either side, and then update it",
                index + 1
            )));
        }
        if text.lines().any(|line| line.len() > LONGEST_LINE) {
            return Err(Error::Baseline(format!("it has a line of over {LONGEST_LINE} bytes")));
        }
        if text.bytes().filter(|byte| b"[]{},.=\n".contains(byte)).count() > MOST_MARKS {
            return Err(Error::Baseline(format!("it has over {MOST_MARKS} lines, brackets and separators")));
        }
        let parsed = toml::from_str::<Baseline>(text);
        // A newer file may have any shape, so its version is the error to report.
        let format = parsed
            .as_ref()
            .map_or_else(|_| toml::from_str::<Version>(text).map_or(1, |file| file.format), |file| file.format);
        match format {
            0 => Err(Error::Baseline("there is no format 0".into())),
            found if found > FORMAT.into() => Err(Error::NewerFormat { found, known: FORMAT }),
            _ => parsed.map_err(|error| Error::Baseline(format!("it is corrupt or cut short: {}", brief(error)))),
        }
    }

    /// The baseline that `results` would write.
    pub fn of(results: &Results) -> Baseline {
        let mut baseline = Baseline::default();
        baseline.update(results);
        baseline
    }

    /// Whether it has entries for `target`.
    pub fn has_target(&self, target: &str) -> bool {
        self.scenarios.contains_key(target)
    }

    /// Every scenario's name, on any target.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.scenarios.values().flat_map(|entries| entries.keys()).map(String::as_str)
    }

    /// Replaces what `results` covers. Other targets and other scenarios stay.
    /// Returns the scenarios that have gone.
    pub fn update(&mut self, results: &Results) -> Vec<String> {
        let (target, settings) = (&results.build.target, results.build.settings());
        let old_settings = self.builds.insert(target.clone(), settings.clone());
        let entries = self.scenarios.entry(target.clone()).or_default();
        let measured: HashSet<_> = results.scenarios.iter().map(|scenario| &scenario.name).collect();
        let is_gone =
            |name: &String, entry: &mut Entry| !measured.contains(name) && results.selection.covers(&entry.suite, name);
        let gone = entries.extract_if(.., is_gone).map(|(name, _)| name).collect();
        for entry in entries.values_mut() {
            entry.build = entry.build.take().or_else(|| old_settings.clone()).filter(|build| *build != settings);
        }
        for scenario in results.scenarios.iter().filter(|scenario| scenario.error.is_none()) {
            let mut entry = Entry::of(scenario);
            // A filter that takes part of a series cannot classify it.
            if scenario.series.is_some() && !results.selection.filters.is_empty() {
                entry.growth = entry.growth.or(entries.get(&scenario.name).and_then(|old| old.growth));
            }
            entries.insert(scenario.name.clone(), entry);
        }
        gone
    }

    /// The file's text.
    pub fn render(&self) -> String {
        let mut out = format!(
            "# Allocations per call. `cargo boxscore check --update` writes this file.\nformat = {FORMAT}\n\n[builds]\n"
        );
        let key = |target: &str| {
            let is_bare = !target.is_empty() && target.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            if is_bare { target.into() } else { quoted(target) }
        };
        self.builds.iter().for_each(|(target, settings)| _ = writeln!(out, "{} = {}", key(target), quoted(settings)));
        for (target, entries) in &self.scenarios {
            for (name, entry) in entries {
                _ = writeln!(out, "\n[scenarios.{}.{}]", key(target), quoted(name));
                _ = entry.write(&mut out);
            }
        }
        out
    }
}

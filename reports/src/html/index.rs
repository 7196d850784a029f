//! Numbers the frames and origins that all scenarios share.

use boxscore_format::results::{Results, ScenarioResult, is_box};
use boxscore_format::{Frame, Origin, Site};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use super::crates::Crates;
use super::lines::line_key;

#[derive(Serialize)]
pub(super) struct Index<'a> {
    #[serde(serialize_with = "as_list")]
    frames: IndexSet<FrameEntry<'a>, FxBuildHasher>,
    /// Each with the number of its line.
    #[serde(serialize_with = "as_origins")]
    origins: IndexMap<OriginKey<'a>, u32, FxBuildHasher>,
    #[serde(serialize_with = "as_list")]
    lines: IndexSet<String, FxBuildHasher>,
    #[serde(skip)]
    crates: Crates<'a>,
    #[serde(skip)]
    results: &'a Results,
}

/// A site, with its numbers in the index.
pub(super) struct Indexed<'a> {
    pub(super) scenario: &'a ScenarioResult,
    pub(super) site: &'a Site<f64>,
    pub(super) origin: u32,
    pub(super) line: u32,
    /// Outermost first.
    pub(super) stack: Vec<u32>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct FrameEntry<'a> {
    name: &'a str,
    short: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    /// `own`, `library` or `std`.
    home: &'static str,
    #[serde(rename = "loop")]
    loop_line: Option<u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct OriginKey<'a> {
    origin: &'a Origin,
    /// The crate whose code allocates for it.
    crate_name: &'a str,
    is_box: bool,
    in_test: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OriginEntry<'a> {
    action: String,
    label: String,
    path: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    name: Option<&'a str>,
    #[serde(rename = "crate")]
    crate_name: String,
    /// An index into the lines.
    at: u32,
    is_box: bool,
    in_test: bool,
}

fn as_list<T: Serialize, S: Serializer>(
    set: &IndexSet<T, FxBuildHasher>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(set)
}

fn as_origins<S: Serializer>(
    origins: &IndexMap<OriginKey<'_>, u32, FxBuildHasher>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(origins.iter().map(|(key, &at)| OriginEntry {
        action: key.origin.action(),
        label: key.origin.label(),
        path: key.origin.type_path.as_deref(),
        file: key.origin.file.as_deref(),
        line: key.origin.line,
        name: key.origin.function.as_deref(),
        crate_name: key.crate_name.replace('-', "_"),
        at,
        is_box: key.is_box,
        in_test: key.in_test,
    }))
}

impl<'a> Index<'a> {
    pub(super) fn new(results: &'a Results) -> Index<'a> {
        Index {
            frames: IndexSet::default(),
            origins: IndexMap::default(),
            lines: IndexSet::default(),
            crates: Crates::of(results),
            results,
        }
    }

    pub(super) fn sites(
        &mut self,
        scenario: &'a ScenarioResult,
        sites: impl IntoIterator<Item = &'a Site<f64>>,
    ) -> Vec<Indexed<'a>> {
        let mut sites = sites.into_iter().peekable();
        if sites.peek().is_none() {
            return Vec::new();
        }
        let frames = Vec::from_iter(scenario.frames.iter().map(|frame| self.frame(frame)));
        let indexed = |site: &'a Site<f64>| {
            let origin = self.origin(scenario, site);
            let stack = site.stack.iter().rev();
            Indexed {
                scenario,
                site,
                origin,
                line: self.origins[origin as usize],
                stack: stack.map(|&at| frames[at as usize]).collect(),
            }
        };
        sites.map(indexed).collect()
    }

    pub(super) fn origin(&mut self, scenario: &'a ScenarioResult, site: &'a Site<f64>) -> u32 {
        let entry = self.origins.entry(OriginKey {
            origin: &site.origin,
            crate_name: self.crates.behind(scenario.stack(site)),
            is_box: is_box(site),
            in_test: site.in_test,
        });
        let number = entry.index() as u32;
        entry.or_insert_with(|| self.lines.insert_full(line_key(&site.origin)).0 as u32);
        number
    }

    fn frame(&mut self, frame: &'a Frame) -> u32 {
        let file = frame.file.as_deref();
        // Source is kept only for own files, and results of the first release mark no frame.
        let has_source = || file.is_some_and(|file| self.results.sources.contains_key(file));
        let home = match (frame.own || has_source(), frame.is_std()) {
            (true, _) => "own",
            (false, false) => "library",
            (false, true) => "std",
        };
        let entry = FrameEntry {
            name: &frame.function,
            short: frame.short_function(),
            file,
            line: frame.line,
            home,
            loop_line: frame.loop_line,
        };
        self.frames.insert_full(entry).0 as u32
    }
}

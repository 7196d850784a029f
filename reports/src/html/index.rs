//! Numbers the frames and origins that all scenarios share.

use boxscore_format::group::Totals;
use boxscore_format::results::{Results, ScenarioResult, is_box};
use boxscore_format::{Frame, Origin, Site};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use super::crates::Crates;
use super::entry::Entry;
use super::lines::line_key;

#[derive(Serialize)]
pub(super) struct Index<'a> {
    #[serde(serialize_with = "as_list")]
    frames: IndexSet<FrameEntry<'a>, FxBuildHasher>,
    /// Each with the numbers of its lines, as in [`Indexed::lines`].
    #[serde(serialize_with = "as_origins")]
    origins: IndexMap<OriginKey<'a>, [u32; 2], FxBuildHasher>,
    #[serde(serialize_with = "as_list")]
    lines: IndexSet<String, FxBuildHasher>,
    #[serde(skip)]
    crates: Crates<'a>,
    #[serde(skip)]
    results: &'a Results,
}

/// A site, with its numbers in the index.
pub(super) struct Indexed<'a> {
    pub(super) entry: &'a Entry<'a>,
    /// The entry's own, or the one that it was compared with.
    pub(super) scenario: &'a ScenarioResult,
    pub(super) site: &'a Site<f64>,
    pub(super) origin: u32,
    /// The user's own line, and then the innermost line outside std, which may be the same.
    pub(super) lines: [u32; 2],
    /// Outermost first.
    pub(super) stack: Vec<u32>,
}

impl<'a> Indexed<'a> {
    /// The sum of `sites`. Its time is a share of the whole run's.
    pub(super) fn totals(sites: impl IntoIterator<Item = &'a Indexed<'a>>) -> Totals {
        sites.into_iter().fold(Totals::default(), |sum, one| {
            let mut own = Totals::of([one.site]);
            own.time_share *= one.entry.part_of_time;
            sum.zip(own, |a, b| a + b)
        })
    }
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
    /// The innermost frame outside std, if that is in a dependency.
    dependency: Option<&'a Frame>,
    is_box: bool,
    in_test: bool,
    is_growing: bool,
}

impl OriginKey<'_> {
    /// The files of a path dependency have no folder that names their crate, so they get one here.
    /// They would otherwise look like the user's own.
    fn dependency_line(&self) -> Option<String> {
        let place = self.dependency?.place()?;
        Some(match place.file.starts_with("src/") {
            true => format!("{}/{place}", self.crate_name),
            false => place.to_string(),
        })
    }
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
    /// Such as `serde-1.0.228/src/de/impls.rs:9 in Vec::deserialize`.
    dependency: Option<String>,
    /// Indexes into the lines.
    at: [u32; 2],
    is_box: bool,
    in_test: bool,
    is_growing: bool,
}

fn as_list<T: Serialize, S: Serializer>(
    set: &IndexSet<T, FxBuildHasher>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(set)
}

fn as_origins<S: Serializer>(
    origins: &IndexMap<OriginKey<'_>, [u32; 2], FxBuildHasher>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(origins.iter().map(|(key, &at)| {
        OriginEntry {
            action: key.origin.action(),
            label: key.origin.label(),
            path: key.origin.type_path.as_deref(),
            file: key.origin.file.as_deref(),
            line: key.origin.line,
            name: key.origin.function.as_deref(),
            crate_name: key.crate_name.replace('-', "_"),
            dependency: key
                .dependency_line()
                .zip(key.dependency)
                .map(|(line, frame)| format!("{line} in {}", frame.short_function())),
            at,
            is_box: key.is_box,
            in_test: key.in_test,
            is_growing: key.is_growing,
        }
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
        entry: &'a Entry<'a>,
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
                entry,
                scenario,
                site,
                origin,
                lines: self.origins[origin as usize],
                stack: stack.map(|&at| frames[at as usize]).collect(),
            }
        };
        sites.map(indexed).collect()
    }

    pub(super) fn origin(&mut self, scenario: &'a ScenarioResult, site: &'a Site<f64>) -> u32 {
        let innermost = scenario.stack(site).find(|frame| !frame.is_std());
        let dependency = innermost.filter(|frame| !self.is_own(frame));
        let key = OriginKey {
            origin: &site.origin,
            crate_name: self.crates.behind(scenario.stack(site)),
            dependency,
            is_box: is_box(site),
            in_test: site.in_test,
            is_growing: site.growing,
        };
        if let Some(number) = self.origins.get_index_of(&key) {
            return number as u32;
        }
        let own = line_key(&site.origin);
        let innermost = key.dependency_line().unwrap_or_else(|| own.clone());
        let lines = [own, innermost].map(|line| self.lines.insert_full(line).0 as u32);
        self.origins.insert_full(key, lines).0 as u32
    }

    fn is_own(&self, frame: &Frame) -> bool {
        // Source is kept only for own files, and results of the first release mark no frame.
        let has_source = |file: &String| self.results.sources.contains_key(file);
        frame.own || frame.file.as_ref().is_some_and(has_source)
    }

    fn frame(&mut self, frame: &'a Frame) -> u32 {
        let home = match (self.is_own(frame), frame.is_std()) {
            (true, _) => "own",
            (false, false) => "library",
            (false, true) => "std",
        };
        let entry = FrameEntry {
            name: &frame.function,
            short: frame.short_function(),
            file: frame.file.as_deref(),
            line: frame.line,
            home,
            loop_line: frame.loop_line,
        };
        self.frames.insert_full(entry).0 as u32
    }
}

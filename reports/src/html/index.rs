//! Gives an id to each distinct stack frame and origin (a source line and what it allocates) across
//! all scenarios, so that the page stores each only once.

use boxscore_format::group::Totals;
use boxscore_format::results::{Results, ScenarioResult, is_box};
use boxscore_format::{Frame, Origin, Site};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::crates::Crates;
use super::entry::Entry;
use super::lines::line_key;

#[derive(Serialize)]
pub(super) struct Index<'a> {
    #[serde(serialize_with = "as_list")]
    frames: IndexSet<FrameEntry<'a>, FxBuildHasher>,
    origins: Vec<Value>,
    /// Maps each origin to its index in `origins`, and to two indexes in `lines`: that of the
    /// user's line, and that of the innermost line outside std.
    #[serde(skip)]
    numbers: FxHashMap<OriginKey<'a>, (u32, [u32; 2])>,
    #[serde(skip)]
    lines: IndexSet<String, FxBuildHasher>,
    #[serde(skip)]
    crates: Crates<'a>,
    #[serde(skip)]
    results: &'a Results,
}

fn as_list<S: Serializer>(
    set: impl IntoIterator<Item: Serialize>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(set)
}

/// An allocation site, with the ids that `Index` gave to its origin, source lines and frames.
pub(super) struct Indexed<'a> {
    pub(super) entry: &'a Entry<'a>,
    /// The scenario that has the site: `entry.scenario`, or the same scenario in the earlier run.
    pub(super) scenario: &'a ScenarioResult,
    pub(super) site: &'a Site<f64>,
    pub(super) origin: u32,
    /// The ids of the user's line and of the innermost line outside std, which may be equal.
    pub(super) lines: [u32; 2],
    /// The ids of the site's stack frames, outermost first.
    pub(super) stack: Vec<u32>,
}

impl<'a> Indexed<'a> {
    /// The sum of `sites`, with time as a share of the whole run's CPU time.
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
    /// The crate of the innermost frame outside std.
    crate_name: &'a str,
    /// The innermost frame outside std, if that is in a dependency.
    dependency: Option<&'a Frame>,
    is_box: bool,
    in_test: bool,
    is_growing: bool,
}

impl OriginKey<'_> {
    /// Returns the keys of the origin's table row under two groupings (by the user's line and by
    /// the innermost line outside std), and the JSON that describes the origin to the script.
    fn describe(&self) -> ([String; 2], Value) {
        let origin = self.origin;
        let own = line_key(origin);
        let own_place = match &origin.function {
            Some(function) => format!("{} in {function}", origin.place()),
            None => origin.place(),
        };
        let (inner, inner_place) = self
            .dependency_line()
            .unwrap_or_else(|| (own.clone(), own_place.clone()));
        let description = json!({
            "keys": {
                "line": own,
                "innermost": inner,
                "type": origin.label(),
                "action": origin.action(),
                "function": origin.function.as_deref().unwrap_or("unknown"),
                "crate": self.crate_name.replace('-', "_"),
            },
            "places": { "line": own_place, "innermost": inner_place },
            "path": origin.type_path,
            "file": origin.file,
            "line": origin.line,
            "isBox": self.is_box,
            "inTest": self.in_test,
            "isGrowing": self.is_growing,
        });
        ([own, inner], description)
    }

    /// The line in a dependency that allocates, such as `serde-1.0.228/src/de.rs:9`, alone and with
    /// its function. `None` if no dependency allocates, or its line is unknown.
    fn dependency_line(&self) -> Option<(String, String)> {
        let frame = self.dependency?;
        let mut line = frame.place()?.to_string();
        // A path such as `src/lib.rs` in a path dependency does not name its crate. The crate's
        // name is put in front, so that the file does not look like one of the user's own.
        if line.starts_with("src/") {
            line = format!("{}/{line}", self.crate_name);
        }
        let place = format!("{line} in {}", frame.short_function());
        Some((line, place))
    }
}

impl<'a> Index<'a> {
    pub(super) fn new(results: &'a Results) -> Index<'a> {
        Index {
            frames: IndexSet::default(),
            origins: Vec::new(),
            numbers: FxHashMap::default(),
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
            let (origin, lines) = self.origin(scenario, site);
            let stack = site.stack.iter().rev();
            Indexed {
                entry,
                scenario,
                site,
                origin,
                lines,
                stack: stack.map(|&at| frames[at as usize]).collect(),
            }
        };
        sites.map(indexed).collect()
    }

    /// Returns the id of a site's origin, and the ids of the user's line and of the innermost line
    /// outside std. An origin that is new is added to the index.
    pub(super) fn origin(
        &mut self,
        scenario: &'a ScenarioResult,
        site: &'a Site<f64>,
    ) -> (u32, [u32; 2]) {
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
        *self.numbers.entry(key).or_insert_with_key(|key| {
            let (lines, description) = key.describe();
            self.origins.push(description);
            let lines = lines.map(|line| self.lines.insert_full(line).0 as u32);
            (self.origins.len() as u32 - 1, lines)
        })
    }

    fn is_own(&self, frame: &Frame) -> bool {
        // Results written by boxscore's first release lack `frame.own`. Source is saved only for
        // the user's files, so a frame with saved source is the user's too.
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

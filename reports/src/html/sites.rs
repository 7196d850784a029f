//! Sites as columns of numbers, which point into tables that all scenarios share.

use std::collections::BTreeMap;

use boxscore_format::group::Group;
use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::{Advice, Frame, Origin, Place, Site};
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

type Table<T> = IndexSet<T, FxBuildHasher>;

/// It is written without a fraction where it has none.
#[derive(Clone, Copy)]
pub(super) struct Figure(pub(super) f64);

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as u64;
        if whole as f64 == self.0 {
            out.serialize_u64(whole)
        } else {
            out.serialize_f64(self.0)
        }
    }
}

#[derive(Serialize)]
pub(super) struct Tables<'a> {
    #[serde(serialize_with = "as_list")]
    frames: Table<FrameEntry<'a>>,
    #[serde(serialize_with = "as_origins")]
    origins: Table<OriginKey<'a>>,
    #[serde(serialize_with = "as_list")]
    advice: Table<AdviceEntry<'a>>,
    #[serde(skip)]
    results: &'a Results,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct FrameEntry<'a> {
    name: &'a str,
    short: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    /// `own`, `library` or `std`.
    home: &'static str,
}

/// An origin, and the crate whose code allocates for it.
type OriginKey<'a> = (&'a Origin, &'a str);

#[derive(Serialize)]
struct OriginEntry<'a> {
    action: String,
    label: String,
    path: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    name: Option<&'a str>,
    #[serde(rename = "crate")]
    crate_name: &'a str,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct AdviceEntry<'a> {
    kind: &'static str,
    text: &'a str,
    at: Option<&'a Place>,
}

/// The columns have a figure for each site, in the order of their stacks.
#[derive(Default, Serialize)]
pub(super) struct Sites {
    origin: Vec<u32>,
    /// An index, or -1.
    advice: Vec<i32>,
    allocs: Vec<Figure>,
    bytes: Vec<Figure>,
    peak: Vec<u64>,
    leak: Vec<Figure>,
    avoidable: Vec<Figure>,
    /// For each site: how many outer frames it shares with the one before, how many follow, and
    /// then those, outermost first.
    stacks: Vec<u32>,
    /// By the origin of a line's first site.
    lines: BTreeMap<u32, LineFacts>,
}

/// The smallest size, the largest, and in a program whether it is growing.
#[derive(Serialize)]
struct LineFacts(u64, u64, Option<&'static str>);

fn as_list<T: Serialize, S: Serializer>(table: &Table<T>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(table)
}

fn as_origins<S: Serializer>(table: &Table<OriginKey<'_>>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(table.iter().map(|&(origin, crate_name)| OriginEntry {
        action: origin.action(),
        label: origin.label(),
        path: origin.type_path.as_deref(),
        file: origin.file.as_deref(),
        line: origin.line,
        name: origin.function.as_deref(),
        crate_name,
    }))
}

impl<'a> Tables<'a> {
    pub(super) fn new(results: &'a Results) -> Tables<'a> {
        Tables {
            frames: Table::default(),
            origins: Table::default(),
            advice: Table::default(),
            results,
        }
    }

    pub(super) fn sites(&mut self, scenario: &'a ScenarioResult, lines: &[Group<'a>]) -> Sites {
        let mut columns = Sites::default();
        let mut sites = Vec::new();
        for line in lines {
            let first = sites.len();
            for &site in &line.sites {
                sites.push((site, self.origin(scenario, site)));
            }
            let (smallest, largest) = line.size_range();
            let verdict = scenario.program().is_some().then(|| line.verdict());
            let (_, origin) = sites[first];
            columns
                .lines
                .insert(origin, LineFacts(smallest, largest, verdict));
        }
        let frames = Vec::from_iter(scenario.frames.iter().map(|frame| self.frame(frame)));
        let outermost_first = |site: &'a Site<f64>| site.stack.iter().rev();
        sites.par_sort_by(|(a, _), (b, _)| outermost_first(a).cmp(outermost_first(b)));

        let mut previous: &[u32] = &[];
        for (site, origin) in sites {
            let pairs = previous.iter().rev().zip(outermost_first(site));
            let shared = pairs.take_while(|(a, b)| a == b).count();
            let rest = outermost_first(site).skip(shared);
            columns.stacks.extend([shared as u32, rest.len() as u32]);
            columns.stacks.extend(rest.map(|&at| frames[at as usize]));
            previous = &site.stack;

            let advice = site.advice.as_deref();
            columns.origin.push(origin);
            columns.advice.push(advice.map_or(-1, |it| self.advice(it)));
            columns.allocs.push(Figure(site.allocs));
            columns.bytes.push(Figure(site.bytes));
            columns.peak.push(site.peak_bytes);
            columns.leak.push(Figure(site.leaked_bytes));
            let saves = advice.map_or(0.0, |advice| advice.saves);
            columns.avoidable.push(Figure(saves));
        }
        columns
    }

    pub(super) fn origin(&mut self, scenario: &'a ScenarioResult, site: &'a Site<f64>) -> u32 {
        let caller = scenario.stack(site).find(|frame| !frame.is_std());
        let crate_name = match caller {
            Some(frame) => frame.function.split_once("::").map_or("unknown", |it| it.0),
            None if site.stack.is_empty() => "unknown",
            None => "std",
        };
        self.origins.insert_full((&site.origin, crate_name)).0 as u32
    }

    fn frame(&mut self, frame: &'a Frame) -> u32 {
        let file = frame.file.as_deref();
        // Source is kept only for own files, and results of the first release mark no frame.
        let has_source = file.is_some_and(|file| self.results.sources.contains_key(file));
        let home = match (frame.own || has_source, frame.is_std()) {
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
        };
        self.frames.insert_full(entry).0 as u32
    }

    fn advice(&mut self, advice: &'a Advice) -> i32 {
        let entry = AdviceEntry {
            kind: advice.kind.name(),
            text: &advice.text,
            at: advice.at.as_ref(),
        };
        self.advice.insert_full(entry).0 as i32
    }
}

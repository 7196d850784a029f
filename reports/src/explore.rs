//! Results as one sorted table for a terminal, and the callers and source of any row.

use std::collections::BTreeMap;

use boxscore_format::group::{self, Group, Totals};
use boxscore_format::results::{Metric, Results, ScenarioResult};
use boxscore_format::text::{self, number, one_line};
use boxscore_format::{Frame, Kind, Site, savings};

const CALLERS: usize = 5;
const FRAMES_OF_A_CALLER: usize = 6;
const SOURCE_AROUND: u32 = 2;

/// What the sites of one row share, beside their scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Grouping {
    /// The line and the type.
    #[default]
    Line,
    /// The type.
    Type,
    /// The user's own function.
    Function,
}

/// Which rows there are, and in what order.
#[derive(Clone, Debug)]
pub struct Query {
    /// A scenario's name must contain this.
    pub filter: String,
    /// The largest comes first.
    pub order: Metric,
    /// What makes a row.
    pub grouping: Grouping,
    /// Leaves out all but boxes, boxed closures and boxed futures.
    pub only_boxes: bool,
}

/// The rows that a [`Query`] finds. They are numbered from 1.
pub struct Rows<'a> {
    results: &'a Results,
    query: &'a Query,
    rows: Vec<(&'a ScenarioResult, Group<'a>)>,
    scenarios: Vec<&'a ScenarioResult>,
}

impl<'a> Rows<'a> {
    /// `None` if no scenario's name has the filter in it.
    pub fn find(results: &'a Results, query: &'a Query) -> Option<Rows<'a>> {
        let mut scenarios = Vec::from_iter(&results.scenarios);
        scenarios.retain(|scenario| scenario.name.contains(&query.filter));
        if scenarios.is_empty() {
            return None;
        }
        let mut rows = Vec::new();
        for &scenario in scenarios.iter().filter(|one| one.error.is_none()) {
            let is_wanted = |site: &&Site<f64>| !query.only_boxes || is_box(site);
            let sites = scenario.own_sites().filter(is_wanted);
            let groups = match query.grouping {
                Grouping::Line => group::by_line(sites),
                Grouping::Type => group::by_type(sites),
                Grouping::Function => group::by(sites, |site| &site.origin.function),
            };
            rows.extend(groups.into_iter().map(|group| (scenario, group)));
        }
        let figure = |group: &Group<'_>| query.order.of_sites(group.totals);
        rows.sort_by(|(_, a), (_, b)| figure(b).total_cmp(&figure(a)));
        Some(Rows {
            results,
            query,
            rows,
            scenarios,
        })
    }

    /// The first `count` rows, and the sum of the rest.
    pub fn table(&self, count: usize) -> String {
        let mut lines = self.notices();
        if self.query.order == Metric::Allocs && !self.query.only_boxes {
            lines.extend(text::advice(&self.scenarios));
        }
        lines.push(self.heading());
        let (top, rest) = self.rows.split_at(count.min(self.rows.len()));
        lines.extend((0..top.len()).map(|index| self.row(index)));
        if !rest.is_empty() {
            let sites = rest.iter().flat_map(|(_, group)| &group.sites).copied();
            let what = format!("{} more rows", rest.len());
            lines.push(cells("", Totals::of(sites), &what));
        }
        lines.join("\n")
    }

    /// One row, with its source and the callers that lead to most of it. `None` if there is no such row.
    pub fn detail(&self, row: usize) -> Option<String> {
        let index = row.checked_sub(1)?;
        let (scenario, group) = self.rows.get(index)?;
        let mut lines = vec![self.heading(), self.row(index)];
        if self.query.grouping == Grouping::Line {
            lines.extend(self.source(group));
        }
        for saving in savings::of(group.sites.iter().copied())
            .iter()
            .take(savings::LEADING)
        {
            lines.push(format!("\n{}", one_line(&saving.to_string())));
        }

        let mut callers = group::by(group.sites.iter().copied(), |site| {
            own_frames(scenario, site)
        });
        let figure = |caller: &Group<'_>| self.query.order.of_sites(caller.totals);
        callers.sort_by(|a, b| figure(b).total_cmp(&figure(a)));
        for caller in callers.iter().take(CALLERS) {
            lines.push(String::new());
            lines.push(cells("", caller.totals, "through"));
            let frames = own_frames(scenario, caller.sites[0]);
            lines.extend(frames.into_iter().map(|frame| format!("     {frame}")));
        }
        if callers.len() > CALLERS {
            lines.push(format!("\nand {} more callers", callers.len() - CALLERS));
        }
        Some(lines.join("\n"))
    }

    /// What must not be missed, whichever rows are shown.
    fn notices(&self) -> Vec<String> {
        let mut counts = BTreeMap::<&str, usize>::new();
        for scenario in &self.scenarios {
            if scenario.error.is_some() {
                *counts.entry("did not finish").or_default() += 1;
            } else if !scenario.has_sites() {
                let why = "have no sites; `cargo boxscore run` records them";
                *counts.entry(why).or_default() += 1;
            }
        }
        let mut notices = Vec::from_iter(self.scenarios[0].fate().map(|fate| one_line(&fate)));
        for (what, count) in counts {
            notices.push(format!(
                "{count} of {} scenarios {what}",
                self.scenarios.len()
            ));
        }
        notices
    }

    fn heading(&self) -> String {
        let unit = if self.results.is_of_program() {
            "in all"
        } else {
            "per call"
        };
        columns("row", ["allocs", "bytes", "peak", "leak"], unit)
    }

    fn row(&self, index: usize) -> String {
        let (scenario, group) = &self.rows[index];
        let origin = group.origin();
        let mut what = match self.query.grouping {
            Grouping::Line => origin.to_string(),
            Grouping::Type => origin.label(),
            Grouping::Function => origin.function.as_deref().unwrap_or("unknown").into(),
        };
        if self.scenarios.len() > 1 {
            what = format!("{what}  [{}]", scenario.name);
        }
        cells(&(index + 1).to_string(), group.totals, &what)
    }

    fn source(&self, group: &Group<'_>) -> Vec<String> {
        let origin = group.origin();
        let file = origin.file.as_ref();
        let excerpts = file.and_then(|file| self.results.sources.get(file));
        let (Some(excerpts), Some(line)) = (excerpts, origin.line) else {
            return Vec::new();
        };
        let mut lines = vec![String::new()];
        let around = line.saturating_sub(SOURCE_AROUND)..=line.saturating_add(SOURCE_AROUND);
        for (&number, text) in excerpts.range(around) {
            let mark = if number == line { '>' } else { ' ' };
            let text = one_line(&text.replace('\t', "    "));
            lines.push(format!("  {mark} {number:>5} | {text}"));
        }
        lines
    }
}

fn is_box(site: &Site<f64>) -> bool {
    matches!(
        site.origin.kind,
        Kind::Box | Kind::BoxedClosure | Kind::BoxedFuture
    )
}

/// The site's own line, and its nearest callers outside std. Innermost first.
fn own_frames(scenario: &ScenarioResult, site: &Site<f64>) -> Vec<String> {
    let origin = &site.origin;
    let is_further_in = |frame: &&Frame| origin.file.is_some() && frame.file != origin.file;
    let frames = scenario.stack(site).skip_while(is_further_in);
    let shown = frames.filter(|frame| !frame.is_std());
    shown.take(FRAMES_OF_A_CALLER).map(describe).collect()
}

fn describe(frame: &Frame) -> String {
    one_line(&match (&frame.file, frame.line) {
        (Some(file), Some(line)) => format!("{} at {file}:{line}", frame.function),
        _ => frame.function.clone(),
    })
}

fn cells(row: &str, totals: Totals, what: &str) -> String {
    let Totals {
        allocs,
        bytes,
        peak_bytes,
        leaked_bytes,
        ..
    } = totals.tidy();
    let figures = [allocs, bytes, peak_bytes, leaked_bytes].map(number);
    columns(row, figures.each_ref().map(String::as_str), what)
}

fn columns(row: &str, [allocs, bytes, peak, leak]: [&str; 4], what: &str) -> String {
    let what = one_line(what);
    format!("{row:>3} {allocs:>11} {bytes:>13} {peak:>13} {leak:>11}  {what}")
}

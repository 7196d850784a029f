//! Results as one sorted table for a terminal, and the callers and source of any row.

use boxscore_format::group::{Group, Totals};
use boxscore_format::results::{Measure, Member, Results, ScenarioResult, Sum, is_box, line_of};
use boxscore_format::text::{self, Columns, count, number, one_line};
use boxscore_format::{Frame, Site};

const CALLERS: usize = 5;
const FRAMES_OF_A_CALLER: usize = 6;
const SOURCE_AROUND: u32 = 2;

/// A function that gives the notable facts about a source line, as sentences to print under its
/// row. It takes the row's sites, and the sum of the scenarios' peak bytes.
type Facts<'a> = fn(&[Member<'a>], f64) -> Vec<String>;

/// What the allocation sites that are added up in one row have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Grouping {
    /// The source line.
    #[default]
    Line,
    /// The type that is allocated.
    Type,
    /// The function in the user's own code that the allocation came from.
    Function,
}

/// Which rows the table has, and in what order.
#[derive(Clone, Debug)]
pub struct Query {
    /// A scenario's name must contain this.
    pub filter: String,
    /// The rows with most of this measure come first. The default is time where that was measured,
    /// and otherwise allocations.
    pub order: Option<Measure>,
    /// How sites are grouped into rows.
    pub grouping: Grouping,
    /// Whether to show only boxes, boxed closures and boxed futures.
    pub only_boxes: bool,
    /// Whether each scenario has rows of its own. Otherwise a row is a sum over all scenarios.
    pub each: bool,
}

/// The rows that a [`Query`] finds. They are numbered from 1.
pub struct Rows<'a> {
    results: &'a Results,
    query: &'a Query,
    order: Measure,
    columns: Columns,
    rows: Vec<Sum<'a>>,
    scenarios: Vec<&'a ScenarioResult>,
}

impl<'a> Rows<'a> {
    /// Finds and sorts the rows. `None` if no scenario's name contains the query's filter.
    pub fn find(results: &'a Results, query: &'a Query) -> Option<Rows<'a>> {
        let mut scenarios = Vec::from_iter(&results.scenarios);
        scenarios.retain(|scenario| scenario.name.contains(&query.filter));
        if scenarios.is_empty() {
            return None;
        }
        let key = |site: &'a Site<f64>| {
            let origin = &site.origin;
            let key = match query.grouping {
                Grouping::Line => (Some(line_of(site)), None, &None),
                Grouping::Type => (None, Some(origin.label()), &origin.type_path),
                Grouping::Function => (None, None, &origin.function),
            };
            (!query.only_boxes || is_box(site)).then_some((key, site.in_test))
        };
        let parts = scenarios.chunks(if query.each { 1 } else { scenarios.len() });
        let mut rows = Vec::from_iter(parts.flat_map(|part| Sum::by(part.iter().copied(), key)));
        let usual = || Measure::usual_for(scenarios.iter().copied());
        let order = query.order.unwrap_or_else(usual);
        rows.sort_by(|a, b| order.largest_first(a.totals(), b.totals()));
        // Rows from test code come after all other rows.
        rows.sort_by_key(Sum::in_test);
        Some(Rows {
            results,
            query,
            order,
            columns: Columns::new(scenarios.iter().copied(), order),
            rows,
            scenarios,
        })
    }

    /// The table as text. It shows the first `room` rows, and adds the rest up in one more row.
    pub fn table(&self, room: usize) -> String {
        const WITH_FACTS: usize = 5;

        let mut lines = self.notices();
        lines.push(self.heading());
        let (top, rest) = self.rows.split_at(room.min(self.rows.len()));
        for (index, row) in top.iter().enumerate() {
            lines.push(self.row(index));
            if index < WITH_FACTS
                && let facts @ [_, ..] = &self.facts(row, text::facts)[..]
            {
                lines.push(format!("{:16}{}", "", one_line(&facts.join("; "))));
            }
            if self.query.grouping == Grouping::Line {
                let inner = self.columns.inner_rows(row).into_iter();
                lines.extend(inner.map(|(cells, what)| numbered("", &cells, &what)));
            }
        }
        if !rest.is_empty() {
            let sites = rest.iter().flat_map(|row| &row.group.sites).copied();
            lines.push(self.cells("", Totals::of(sites), &count(rest.len() as f64, "more row")));
        }
        let advice = text::saved_advice(self.scenarios.iter().copied());
        lines.extend((!advice.is_empty()).then(|| format!("\n{}:", text::SAVED_ADVICE)));
        lines.extend(advice.iter().map(|line| format!("  {}", one_line(line))));
        lines.join("\n")
    }

    fn facts(&self, row: &Sum<'a>, choose: Facts<'a>) -> Vec<String> {
        let scenarios = if self.query.each {
            &[row.members[0].0]
        } else {
            &self.scenarios[..]
        };
        let whole_peak = scenarios.iter().map(|one| one.per_call.peak_bytes).sum();
        match self.query.grouping {
            Grouping::Line => choose(&row.members, whole_peak),
            _ => Vec::new(),
        }
    }

    /// The details of the row with this number, counted from 1: its source, the notable facts about
    /// it, and its main callers. `None` if there is no such row.
    pub fn detail(&self, row: usize) -> Option<String> {
        let index = row.checked_sub(1)?;
        let row = self.rows.get(index)?;
        let mut lines = vec![self.heading(), self.row(index)];
        if self.query.grouping == Grouping::Line {
            lines.extend(self.source(&row.group));
        }
        let facts = self.facts(row, text::all_facts);
        lines.extend((!facts.is_empty()).then(String::new));
        lines.extend(facts.iter().map(|fact| format!("  {}", one_line(fact))));

        let callers = row.parts(self.order, |scenario, site| {
            Some(callers_of((scenario, site)))
        });
        for part in callers.iter().take(CALLERS) {
            lines.extend([String::new(), self.cells("", part.totals(), "through")]);
            let frames = callers_of(part.members[0]);
            lines.extend(frames.iter().map(|frame| format!("     {frame}")));
        }
        if let rest @ 1.. = callers.len().saturating_sub(CALLERS) {
            lines.push(format!("\nand {}", count(rest as f64, "more caller")));
        }
        if row.reach() > 1 {
            lines.push(String::new());
            let scenarios = row.parts(self.order, |scenario, _| Some(&scenario.name));
            for part in scenarios.iter().take(CALLERS) {
                let what = format!("in {}", part.members[0].0.name);
                lines.push(self.cells("", part.totals(), &what));
            }
        }
        Some(lines.join("\n"))
    }

    /// The lines above the table, such as how the program ended and how many scenarios failed.
    fn notices(&self) -> Vec<String> {
        let fate = match self.query.filter.as_str() {
            "" => self.results.fate(),
            _ => self.scenarios[0].fate(),
        };
        let mut notices = Vec::from_iter(fate.map(|fate| one_line(&fate)));
        notices.extend(text::time_spent(self.scenarios[0]));
        let has_any = |row: &Sum<'_>| self.order.of(row.totals()) > 0.0;
        if !self.rows.is_empty() && !self.rows.iter().any(has_any) {
            let notice = "No row has any of that figure, so they are in order of allocations";
            notices.push(notice.into());
        }
        let mut tell = |what: &str, applies: fn(&ScenarioResult) -> bool| {
            let all = self.scenarios.len();
            if let some @ 1.. = self.scenarios.iter().filter(|one| applies(one)).count() {
                notices.push(format!("{some} of {all} scenarios {what}"));
            }
        };
        tell("did not finish", |one| one.error.is_some());
        tell("have no sites; `cargo boxscore run` records them", |one| {
            one.error.is_none() && !one.has_sites()
        });
        notices
    }

    fn heading(&self) -> String {
        let is_of_program = self.results.is_of_program();
        let unit = if is_of_program { "in all" } else { "per call" };
        numbered("row", &self.columns.headings(), unit)
    }

    fn cells(&self, row: &str, totals: Totals, what: &str) -> String {
        numbered(row, &self.columns.cells(totals), what)
    }

    fn row(&self, index: usize) -> String {
        let row = &self.rows[index];
        let origin = row.group.origin();
        let mut what = match self.query.grouping {
            Grouping::Line => row.as_line(self.order),
            Grouping::Type => origin.label(),
            Grouping::Function => origin.function.as_deref().unwrap_or("unknown").into(),
        };
        if row.in_test() {
            what += " (test code)";
        }
        match row.reach() {
            _ if self.scenarios.len() == 1 => {}
            1 => what += &format!("  [{}]", row.members[0].0.name),
            reach => what += &format!("  [{} scenarios]", number(reach as f64)),
        }
        self.cells(&(index + 1).to_string(), row.totals(), &what)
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

/// The site's own line, and its nearest callers outside std. Innermost first.
fn callers_of((scenario, site): Member<'_>) -> Vec<String> {
    let origin = &site.origin;
    let is_further_in = |frame: &&Frame| origin.file.is_some() && frame.file != origin.file;
    let frames = scenario.stack(site).skip_while(is_further_in);
    let shown = frames.filter(|frame| !frame.is_std());
    shown.take(FRAMES_OF_A_CALLER).map(describe).collect()
}

fn describe(frame: &Frame) -> String {
    one_line(&match frame.place() {
        Some(place) => format!("{} at {place}", frame.function),
        None => frame.function.clone(),
    })
}

fn numbered(row: &str, cells: &str, what: &str) -> String {
    format!("{row:>3} {cells}  {}", one_line(what))
}

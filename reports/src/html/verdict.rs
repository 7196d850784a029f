//! The top of the page: the verdict and its causes.

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::text::{count, number, size};
use maud::{Markup, html};

use super::lines::address;
use super::measures::CpuTime;
use super::nouns::counted;
use super::parts::{data_table, excerpt, last_lines, link, prose};
use super::sum;
use crate::gate::{Change, signed_count};
use crate::review::{Block, Line, Review, Size, Table};

/// The limit on how many cards the verdict shows. Further problems appear in each scenario's own
/// section.
pub(super) const SHOWN: usize = 50;
const SHOWN_WITH_SOURCE: usize = 5;

pub(super) fn section(results: &Results, review: Option<&Review>) -> Markup {
    let Some(review) = review else {
        return summary(results);
    };
    let is_bad = review.blocks.iter().any(|block| block.is_bad) || !review.comparison.passed();
    html! {
        h1.verdict.bad[is_bad] { (review.verdict) }
        @if let Some(totals) = &review.totals { p #totals { (totals) } }
        @if let Some(table) = review.table() { (causes(&table)) }
        (unseen(review))
        // A cause that does no harm gets a row in the table, but no card.
        @for (index, block) in review.blocks.iter().enumerate().take(SHOWN) {
            @if block.is_bad || (block.size.is_none() && !repeats_causes(review, block)) { (card(results, review, index)) }
        }
        @if review.blocks.len() > SHOWN {
            details {
                summary { (review.blocks.len() - SHOWN) " more" }
                ul { @for block in &review.blocks[SHOWN..] { li { (block.prefix()) (block.heading) } } }
            }
        }
        @for note in &review.notes { p { (prose(note)) } }
    }
}

/// Whether `block` only lists the tests whose figures rose, when the cards for the causes of those
/// rises already list them.
fn repeats_causes(review: &Review, block: &Block) -> bool {
    let first = block.lines.first().and_then(|line| line.scenario.as_ref());
    let is_first = |change: &Change| Some(&change.name) == first && change.has_risen();
    let is_digest = !block.is_cause && !block.is_of_baseline && !block.is_of_tolerances;
    let has_causes = review
        .blocks
        .iter()
        .any(|one| one.is_bad && one.size.is_some());
    is_digest && has_causes && review.comparison.changes.iter().any(is_first)
}

/// The table of causes. The cause moves from the last column to the first, so that the phone layout
/// can put the figures under it.
fn causes(table: &Table<'_>) -> Markup {
    let figures = |cells: &[String]| html! { @for cell in cells { td.n { (cell) } } };
    let rows = html! {
        @for (cells, block) in &table.rows {
            tr {
                td {
                    @match block.places.last() {
                        Some(place) => a href=(address(None, &[("row", &place.to_string())])) { (block.heading) },
                        None => (block.heading),
                    }
                }
                (figures(cells))
            }
        }
        @if let Some((label, cells)) = table.rest.as_ref().and_then(|rest| rest.split_last()) {
            tr { td { (label) } (figures(cells)) }
        }
    };
    let mut headings = table.headings.clone();
    headings.rotate_right(1);
    html! { div #causes { (data_table(&headings, 1, rows)) } }
}

fn unseen(review: &Review) -> Markup {
    const MOST_OPEN: usize = 10;

    let unseen = &review.comparison.unseen;
    html! {
        @if !unseen.is_empty() {
            details #unseen open[unseen.len() <= MOST_OPEN] {
                summary { (Review::UNSEEN) }
                ul { @for one in unseen { li { code { (one.location()) } " " (one.why) } } }
            }
        }
    }
}

/// The names of all the scenarios that `block` is about. A block about a status, such as `worse`,
/// may name only the first few, and then every scenario with that status is returned.
pub(super) fn scenarios_of<'a>(review: &'a Review, block: &'a Block) -> Vec<&'a str> {
    let lines = block.lines.iter();
    let named = Vec::from_iter(lines.filter_map(|line| line.scenario.as_deref()));
    let changes = &review.comparison.changes;
    let is_cut = !block.is_cause && !block.is_of_baseline && named.len() < block.lines.len();
    let is_first = |change: &&Change| named.first() == Some(&&*change.name);
    match changes.iter().find(is_first).filter(|_| is_cut) {
        Some(first) => {
            let alike = changes.iter().filter(|one| one.status == first.status);
            alike.map(|change| &*change.name).collect()
        }
        None => named,
    }
}

/// One line of a card. The scenario's name links to the row of the source line that allocates.
fn line(block: &Block, line: &Line) -> Markup {
    html! {
        @match (&line.scenario, block.places.last()) {
            (Some(name), Some(place)) => {
                a href=(address(Some(name), &[("row", &place.to_string())])) { (name) } " "
            },
            (Some(name), None) => { (link(name)) " " },
            (None, _) => {},
        }
        (line.text)
    }
}

/// The lines of the card for block `index`. If the card cannot name all of its scenarios, it ends
/// in a link to the page's list of them. Otherwise, lines that do not fit go in a `<details>`.
fn lines(review: &Review, index: usize) -> Markup {
    const MOST_LINES: usize = 12;

    let block = &review.blocks[index];
    let items = |lines: &[Line]| html! { @for each in lines { li { (line(block, each)) } } };
    let first = block.first_lines(MOST_LINES);
    let named = first.iter().filter(|line| line.scenario.is_some()).count();
    // A block about an edit of the baseline file gets no link, since the list of scenarios shows
    // only what changed in this run.
    let is_listed = !block.is_of_baseline && scenarios_of(review, block).len() > named;
    let finding = index.to_string();
    let choices = [("finding", &*finding), ("order", "change"), ("list", "0")];
    html! {
        @match first.split_last() {
            Some((more, shown)) if is_listed => ul {
                (items(shown))
                li { a href=(address(None, &choices)) { (more.text) ", in a list that sorts by change" } }
            },
            Some((more, shown)) if block.lines.len() > MOST_LINES => {
                ul { (items(shown)) }
                details { summary { (more.text) } ul { (items(&block.lines[shown.len()..])) } }
            },
            _ => ul { (items(&first)) },
        }
    }
}

/// Such as `In all: +625 allocations, +5,000 bytes, in 625 tests`.
fn total(results: &Results, Size { change, reach }: Size) -> String {
    let phrase = |figure: f64, noun: &str, moment: &str| {
        (figure != 0.0).then(|| format!("{}{moment}, ", signed_count(figure, noun)))
    };
    let phrases = [
        phrase(change.allocs, "allocation", ""),
        phrase(change.bytes, "byte", ""),
        phrase(change.peak_bytes, "byte", " at the peak"),
        phrase(change.leaked_bytes, "byte", " still live"),
    ];
    let phrases = String::from_iter(phrases.into_iter().flatten());
    format!("In all: {phrases}in {}", counted(results, reach))
}

fn card(results: &Results, review: &Review, index: usize) -> Markup {
    let block = &review.blocks[index];
    let has_source = index < SHOWN_WITH_SOURCE;
    let places = if has_source { &block.places[..] } else { &[] };
    let name = block.heading.scenario.as_ref();
    let scenario = results.scenarios.iter().find(|one| Some(&one.name) == name);
    html! {
        section.card.bad[block.is_bad] {
            h2 { (block.prefix()) (line(block, &block.heading)) }
            @if let Some(size) = block.size { p.total { (total(results, size)) } }
            (lines(review, index))
            @if let Some(scenario) = scenario { (last_lines(scenario)) }
            @for (index, place) in places.iter().enumerate() {
                @match (excerpt(results, place), &block.code) {
                    (Some(source), _) => (source),
                    (None, Some(code)) if index == 0 => pre.source { mark { i { (place.line) } (code) } },
                    _ => {},
                }
            }
        }
    }
}

fn summary(results: &Results) -> Markup {
    let allocating = results.finished().filter(|one| one.per_call.allocs > 0.0);
    let troubled = troubled(results).count();
    let program = results.scenarios.first().and_then(ScenarioResult::program);
    let is_partial = program.is_some_and(|program| !program.lacks.is_empty());
    let has_ended_badly = results.has_ended_badly();
    // How a program ended is the headline only if it failed, or was recorded in part.
    let fate = results.fate().filter(|_| has_ended_badly || is_partial);
    html! {
        h1.verdict.bad[troubled > 0 || has_ended_badly] {
            @if troubled > 0 {
                (troubled) " of " (results.scenarios.len()) " scenarios failed or broke a budget"
            } @else if let Some(fate) = &fate {
                (fate)
            } @else if results.is_of_program() {
                (cost(results))
            } @else if let [only] = &results.scenarios[..] {
                (only.name) ": " (count(only.per_call.allocs, "allocation")) ", " (count(only.per_call.bytes, "byte"))
            } @else {
                (number(allocating.count() as f64)) " of " (counted(results, results.scenarios.len())) " allocate"
            }
        }
        @if fate.is_some() { p.answer { (cost(results)) "." } }
        (problems(results))
    }
}

/// What a program's allocations cost: in time if that is known, and otherwise in memory.
fn cost(results: &Results) -> String {
    if let Some(time) = CpuTime::of(results.finished()) {
        return time.to_string();
    }
    let figures = sum::figures(results);
    let allocs = count(figures.allocs, "allocation");
    let [bytes, peak] = [figures.bytes, figures.peak_bytes].map(|bytes| size(bytes as u64));
    match &results.scenarios[..] {
        [only] => format!(
            "{} made {allocs} of {bytes} in all, and held {peak} at its peak",
            only.name
        ),
        all => format!(
            "{} processes made {allocs} of {bytes} in all",
            number(all.len() as f64)
        ),
    }
}

/// The scenarios that failed or broke a budget.
fn troubled(results: &Results) -> impl Iterator<Item = &ScenarioResult> {
    let all = results.scenarios.iter();
    all.filter(|one| one.error.is_some() || !one.over_budget().is_empty())
}

pub(super) fn problems(results: &Results) -> Markup {
    html! {
        @for scenario in troubled(results).take(SHOWN) {
            section.card.bad {
                h2 { (link(&scenario.name)) }
                @if let Some(error) = &scenario.error { pre tabindex="0" { (error) } }
                (last_lines(scenario))
                @for limit in scenario.over_budget() { p { "Over budget: " (limit) } }
            }
        }
    }
}

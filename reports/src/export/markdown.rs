//! Markdown for a pull request or a job summary.

use boxscore_format::Place;
use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::text::{number, one_line, remarks};
use maud::html;

use crate::html::parts::escaped;
use crate::review::{Block, Review, Table};

/// The size limit for the Markdown. GitHub allows 65,536 characters in a comment, and 1 MiB in a
/// job summary.
const MOST_BYTES: usize = 60_000;
/// The most lines that a summary shows, not counting its totals and tables. Blocks that do not fit
/// go in a collapsed `<details>`.
const MOST_LINES: usize = 15;
const MOST_UNSEEN: usize = 10;
const LINES_OF_A_BLOCK: usize = 3;

const SCENARIOS: &str =
    "\n| Scenario | Allocations per call | Bytes per call | Notes |\n|---|--:|--:|---|\n";
const PROCESSES: &str = "\n| Process | Allocations | Bytes | Notes |\n|---|--:|--:|---|\n";

/// The verdict and its causes as Markdown, or a table of the scenarios if there is no review.
pub fn markdown(results: &Results, review: Option<&Review>) -> String {
    match review {
        Some(review) => summary(review),
        None => table(results),
    }
}

/// Wraps `text` in a Markdown code span, so that GitHub reads none of it as markup, a link or an
/// @mention.
fn span(text: &str) -> String {
    let text = shortened(text);
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {text} {fence}")
}

fn shortened(text: &str) -> String {
    one_line(&text.chars().take(500).collect::<String>())
}

/// A code span that can stand in a table cell.
fn cell(text: &str) -> String {
    // A backslash before the escaped pipe would cancel the escape in some parsers.
    span(text).replace("\\|", "\\ |").replace('|', "\\|")
}

fn summary(review: &Review) -> String {
    let mut lines = vec![format!("## boxscore {}", span(&review.verdict))];
    let mut ending = Vec::new();
    if !review.notes.is_empty() {
        let notes = Vec::from_iter(review.notes.iter().map(|note| span(note)));
        ending.extend([String::new(), notes.join("<br>")]);
    }

    // Two lines are reserved for the collapsed `<details>` and the blank line before it.
    let room = MOST_LINES - ending.len() - 2;
    let mut folded = Vec::new();
    let mut is_full = false;
    for block in review.other_blocks() {
        let items = list_items(block);
        let fits = !is_full && lines.len() + items.len() <= room;
        is_full = !fits;
        if fits {
            lines.extend(items);
        }
        if !fits || block.lines.len() > LINES_OF_A_BLOCK {
            folded.push(block);
        }
    }
    if !folded.is_empty() {
        lines.extend([String::new(), fold(&folded)]);
    }
    lines.splice(1..1, opening(review));
    lines.extend(ending);
    lines.join("\n") + "\n"
}

/// The totals, the table of causes, and the changed lines that were not seen to run.
fn opening(review: &Review) -> Vec<String> {
    let mut parts = Vec::from_iter(review.totals.clone());
    parts.extend(review.table().map(|table| causes(&table, review)));
    let unseen = &review.comparison.unseen;
    if !unseen.is_empty() {
        let mut list = format!("{}:", Review::UNSEEN);
        for one in unseen.iter().take(MOST_UNSEEN) {
            let location = link(span(&one.location()), &one.place(), review);
            list += &format!("\n- {location}: {}", one.why);
        }
        if let rest @ 1.. = unseen.len().saturating_sub(MOST_UNSEEN) {
            list += &format!("\n- and {rest} more, in the HTML report");
        }
        parts.push(list);
    }
    let mut lines = Vec::from_iter(parts.into_iter().flat_map(|part| [String::new(), part]));
    // Without a sentence between them, Markdown would join two lists.
    if !lines.is_empty() && review.other_blocks().next().is_some() {
        lines.extend([String::new(), "By scenario:".into()]);
    }
    lines
}

fn causes(table: &Table<'_>, review: &Review) -> String {
    let row = |cells: &[String]| format!("| {} |", cells.join(" | "));
    let mut rows = vec![
        format!("| {} |", table.headings.join(" | ")),
        format!("|{}---|", "--:|".repeat(table.headings.len() - 1)),
    ];
    for (cells, block) in &table.rows {
        let text = cell(&block.heading.to_string());
        let cause = match block.places.first() {
            Some(place) => link(text, place, review),
            None => text,
        };
        rows.push(row(&[&cells[..], &[cause]].concat()));
    }
    rows.extend(table.rest.as_deref().map(row));
    rows.join("\n")
}

/// A link to a source line. `text` must already be Markdown.
fn link(text: String, place: &Place, review: &Review) -> String {
    let file = escaped(&place.file);
    format!("[{text}]({}{file}#L{})", review.link_start, place.line)
}

fn list_items(block: &Block) -> Vec<String> {
    let heading = span(&block.heading.to_string());
    let mut items = vec![format!("- {}{heading}", block.prefix())];
    for line in block.first_lines(LINES_OF_A_BLOCK) {
        items.push(format!("  - {}", span(&line.to_string())));
    }
    items
}

/// Puts `blocks` in a collapsed `<details>` element. Markdown is not parsed inside that element, so
/// the text is escaped as HTML.
fn fold(blocks: &[&Block]) -> String {
    let mut text = String::from("<details><summary>The rest</summary>");
    for (index, block) in blocks.iter().enumerate() {
        let item = html! {
            (block.prefix()) code { (shortened(&block.heading.to_string())) }
            ul { @for line in block.first_lines(50) { li { code { (shortened(&line.to_string())) } } } }
        };
        if text.len() + item.0.len() > MOST_BYTES / 2 {
            text += &format!("{} more are in the HTML report.", blocks.len() - index);
            break;
        }
        text += &item.0;
    }
    text + "</details>"
}

fn table(results: &Results) -> String {
    let mut text = String::from("## boxscore\n");
    if let Some(fate) = results.fate() {
        text += &format!("\n{}\n", span(&fate));
    }
    let is_of_program = results.is_of_program();
    text += if is_of_program { PROCESSES } else { SCENARIOS };
    for (shown, scenario) in results.scenarios.iter().enumerate() {
        let row = table_row(scenario);
        if text.len() + row.len() > MOST_BYTES {
            let rest = results.scenarios.len() - shown;
            return format!("{text}\n{rest} more are in the HTML report.\n");
        }
        text += &row;
    }
    text
}

fn table_row(scenario: &ScenarioResult) -> String {
    let name = cell(&scenario.name);
    if let Some(error) = &scenario.error {
        return format!("| {name} | failed | | {} |\n", cell(error));
    }
    let [allocs, bytes] = [scenario.per_call.allocs, scenario.per_call.bytes].map(number);
    let notes = Vec::from_iter(remarks(scenario).iter().map(|remark| cell(remark)));
    format!("| {name} | {allocs} | {bytes} | {} |\n", notes.join("<br>"))
}

//! Markdown for a pull request or job summary, and annotations for GitHub Actions.

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::text::{self, number, one_line, remarks};

use crate::gate::{Change, Comparison};

/// A comment holds 65,536 characters, and a job summary 1 MiB.
const MOST_MARKDOWN: usize = 60_000;
/// GitHub shows no more errors than this for one step.
const MOST_ANNOTATIONS: usize = 10;

const CHANGES: &str = "| Scenario | Status | Change | Why |\n|---|---|---|---|\n";
const SCENARIOS: &str =
    "| Scenario | Allocations per call | Bytes per call | Notes |\n|---|--:|--:|---|\n";
const PROCESSES: &str = "| Process | Allocations | Bytes | Notes |\n|---|--:|--:|---|\n";

/// A code span. Inside one, nothing is markup, a link or a mention.
fn span(text: &str) -> String {
    let text = one_line(&text.chars().take(500).collect::<String>());
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {text} {fence}")
}

/// The same for a table cell.
fn code(text: &str) -> String {
    // A backslash before the escaped pipe would cancel the escape in some parsers.
    span(text).replace("\\|", "\\ |").replace('|', "\\|")
}

/// The verdict and what changed, or else a table of the scenarios.
pub fn markdown(results: &Results, comparison: Option<&Comparison>) -> String {
    let (mut text, header, rows): (_, _, Vec<_>) = match comparison {
        Some(comparison) => (
            verdict(comparison),
            CHANGES,
            comparison.changes.iter().map(change_row).collect(),
        ),
        None => {
            let mut heading = String::from("## boxscore\n");
            if let Some(fate) = results.scenarios.first().and_then(ScenarioResult::fate) {
                heading += &format!("\n{}\n", code(&fate));
            }
            heading += &advice(results);
            let header = if results.is_of_program() {
                PROCESSES
            } else {
                SCENARIOS
            };
            (
                heading,
                header,
                results.scenarios.iter().map(scenario_row).collect(),
            )
        }
    };
    if !rows.is_empty() {
        text = format!("{text}\n{header}");
    }
    for (shown, row) in rows.iter().enumerate() {
        if text.len() + row.len() > MOST_MARKDOWN {
            return format!(
                "{text}\n{} more are in the HTML report.\n",
                rows.len() - shown
            );
        }
        text += row;
    }
    text
}

/// The changes that save most, as a list.
fn advice(results: &Results) -> String {
    let lines = text::advice(&Vec::from_iter(results.finished()));
    let Some((heading, changes)) = lines.split_first() else {
        return String::new();
    };
    let mut list = format!("\n{heading}\n");
    for change in changes {
        list += &format!("- {}\n", span(change.trim()));
    }
    list
}

fn verdict(comparison: &Comparison) -> String {
    let word = if comparison.passed() {
        "passed"
    } else {
        "failed"
    };
    let mut text = format!("## boxscore: {word}\n\n{}\n", code(&comparison.verdict()));
    for caveat in comparison.caveats() {
        text += &format!("\n{caveat}\n");
    }
    text
}

fn change_row(change: &Change) -> String {
    let why = list(&change.details());
    format!(
        "| {} | {} | {} | {why} |\n",
        code(&change.name),
        change.status.name(),
        change.headline()
    )
}

fn scenario_row(scenario: &ScenarioResult) -> String {
    let name = code(&scenario.name);
    if let Some(error) = &scenario.error {
        return format!("| {name} | failed | | {} |\n", code(error));
    }
    let [allocs, bytes] = [scenario.per_call.allocs, scenario.per_call.bytes].map(number);
    format!(
        "| {name} | {allocs} | {bytes} | {} |\n",
        list(&remarks(scenario))
    )
}

fn list(lines: &[String]) -> String {
    let spans: Vec<_> = lines.iter().map(|line| code(line)).collect();
    spans.join("<br>")
}

/// Workflow commands for the worst failures. `prefix` is the workspace's folder in the repository.
pub fn annotations(comparison: &Comparison, prefix: &str) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let annotation = |change: &Change| {
        let at_fault = change
            .sites
            .iter()
            .find_map(|site| Some((site.origin.file.as_ref()?, site.origin.line?)));
        let place = at_fault.map(|(file, line)| {
            format!("file={},line={line},", property(&format!("{prefix}{file}")))
        });
        let title = property(&format!(
            "{}: {}",
            change.status.name(),
            one_line(&change.name)
        ));
        format!(
            "::error {}title={title}::{}\n",
            place.unwrap_or_default(),
            data(&change.to_string())
        )
    };
    comparison
        .changes
        .iter()
        .filter(|change| change.fails)
        .take(MOST_ANNOTATIONS)
        .map(annotation)
        .collect()
}

//! Markdown for a pull request or job summary, and annotations for GitHub Actions.

use boxscore::results::Results;
use boxscore::results::text::{number, one_line, remarks};

use crate::gate::{Change, Comparison};

/// A comment holds 65,536 characters, and a job summary 1 MiB.
const MOST_MARKDOWN: usize = 60_000;
/// GitHub shows no more errors than this for one step.
const MOST_ANNOTATIONS: usize = 10;

/// A code span for a table cell. Inside one, nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = one_line(&text.chars().take(500).collect::<String>());
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    // A backslash before the escaped pipe would cancel the escape in some parsers.
    format!("{fence} {} {fence}", text.replace("\\|", "\\ |").replace('|', "\\|"))
}

/// The verdict and what changed, or else a table of the scenarios.
pub fn markdown(results: &Results, comparison: Option<&Comparison>) -> String {
    let list = |lines: Vec<String>| lines.iter().map(|line| code(line)).collect::<Vec<_>>().join("<br>");
    let (mut text, header, rows): (_, _, Vec<_>) = match comparison {
        Some(comparison) => {
            let row = |change: &Change| {
                format!(
                    "| {} | {} | {} | {} |\n",
                    code(&change.name),
                    change.status.name(),
                    change.headline(),
                    list(change.details())
                )
            };
            let heading = format!(
                "## boxscore: {}\n\n{}\n",
                if comparison.passed() { "passed" } else { "failed" },
                code(&comparison.verdict())
            );
            (
                heading,
                "| Scenario | Status | Change | Why |\n|---|---|---|---|\n",
                comparison.changes.iter().map(row).collect(),
            )
        }
        None => {
            let rows = results.scenarios.iter().map(|scenario| match &scenario.error {
                Some(error) => format!("| {} | failed | | {} |\n", code(&scenario.name), code(error)),
                None => {
                    let [allocs, bytes] = [scenario.per_call.allocs, scenario.per_call.bytes].map(number);
                    format!("| {} | {allocs} | {bytes} | {} |\n", code(&scenario.name), list(remarks(scenario)))
                }
            });
            (
                "## boxscore\n".into(),
                "| Scenario | Allocations per call | Bytes per call | Notes |\n|---|--:|--:|---|\n",
                rows.collect(),
            )
        }
    };
    if !rows.is_empty() {
        text = format!("{text}\n{header}");
    }
    for (shown, row) in rows.iter().enumerate() {
        if text.len() + row.len() > MOST_MARKDOWN {
            return format!("{text}\n{} more are in the HTML report.\n", rows.len() - shown);
        }
        text += row;
    }
    text
}

/// Workflow commands for the worst failures. `prefix` is the workspace's folder in the repository.
pub fn annotations(comparison: &Comparison, prefix: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let annotation = |change: &Change| {
        let at_fault = change.sites.iter().find_map(|site| Some((site.origin.file.as_ref()?, site.origin.line?)));
        let place = at_fault.map(|(file, line)| format!("file={},line={line},", property(&format!("{prefix}{file}"))));
        let title = property(&format!("{}: {}", change.status.name(), one_line(&change.name)));
        format!("::error {}title={title}::{}\n", place.unwrap_or_default(), data(&change.to_string()))
    };
    comparison.changes.iter().filter(|change| change.fails).take(MOST_ANNOTATIONS).map(annotation).collect()
}

//! Renders the baseline's history as text for a terminal.

use boxscore_format::text::{count, number, one_line};

use super::impact::Impact;
use super::steps::History;

const MOST_COMMITS: usize = 4;
const MOST_CAUSES: usize = 2;
const MOST_SCENARIOS: usize = 3;

/// Lists the commits that moved the figures most, each with its main causes and the scenarios that
/// it changed most.
pub fn text(history: &History) -> String {
    let impacts = Impact::all(history);
    let mut lines = vec![history.summary()];
    // With only one scenario, as after a narrow filter, every commit is shown.
    let most_commits = match history.scenarios.len() {
        1 => usize::MAX,
        _ => MOST_COMMITS,
    };
    for impact in impacts.iter().take(most_commits) {
        let commit = impact.commit;
        let subject = one_line(&commit.subject);
        lines.push(format!("\n{} {}  {subject}", commit.short(), commit.date));
        lines.push(format!("  {}", impact.summary()));
        for (_, cause) in impact.causes().iter().take(MOST_CAUSES) {
            lines.push(format!("  {}", one_line(cause)));
        }
        for (name, step) in impact.steps.iter().take(MOST_SCENARIOS) {
            lines.push(format!("    {}   {}", one_line(name), step.headline));
        }
        if impact.steps.len() > MOST_SCENARIOS {
            let rest = impact.steps.len() - MOST_SCENARIOS;
            lines.push(format!("    and {} more", number(rest as f64)));
        }
    }
    if impacts.len() > most_commits {
        let rest = count((impacts.len() - most_commits) as f64, "more commit");
        lines.push(format!("\nThe HTML report has {rest}."));
    }
    lines.join("\n")
}

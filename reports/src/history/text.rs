//! A history for a terminal.

use boxscore_format::text::one_line;

use super::steps::History;

const MOST_SCENARIOS: usize = 8;
const MOST_STEPS: usize = 3;

/// The latest steps of the scenarios that changed last.
pub fn text(history: &History) -> String {
    let [changed, _] = history.changed_and_level();
    let mut lines = vec![history.summary()];
    // A filter that leaves one scenario asks for all of it.
    let most_steps = match history.scenarios.len() {
        1 => usize::MAX,
        _ => MOST_STEPS,
    };
    for (name, steps) in changed.iter().take(MOST_SCENARIOS) {
        lines.push(format!("\n{}", one_line(name)));
        for step in steps.iter().rev().take(most_steps) {
            let commit = &history.commits[step.commit];
            let (hash, date) = (commit.short(), &commit.date);
            lines.push(format!("  {hash} {date}  {}", step.headline));
            if let Some(site) = step.sites.first() {
                lines.push(format!("      {}", one_line(site)));
            }
        }
        if steps.len() > most_steps {
            lines.push(format!("  and {} earlier", steps.len() - most_steps));
        }
    }
    if changed.len() > MOST_SCENARIOS {
        let rest = changed.len() - MOST_SCENARIOS;
        lines.push(format!("\n{rest} more are in the HTML report."));
    }
    lines.join("\n")
}

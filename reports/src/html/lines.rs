//! How the page tells lines apart, and leads to them.

use boxscore_format::Origin;

use super::parts::{anchor, escaped};

/// The key of a line's row in the script's table. Where no line is known, a type stands for one.
pub(super) fn line_key(origin: &Origin) -> String {
    match (origin.line, origin.best_type()) {
        (None, Some(name)) => format!("{}: {name}", origin.place()),
        _ => origin.place(),
    }
}

/// The address of a view of one scenario, or else of the whole run. `script/view.js` has the keys.
pub(super) fn address(scenario: Option<&str>, choices: &[(&str, &str)]) -> String {
    let choices = choices
        .iter()
        .map(|(key, value)| format!("{key}={}", escaped(value)));
    let path = scenario.map(anchor).unwrap_or_default();
    format!("#{path}?{}", Vec::from_iter(choices).join("&"))
}

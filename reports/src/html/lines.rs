//! The keys of source lines' rows on the page, and links to those rows.

use boxscore_format::Origin;

use super::parts::{anchor, escaped};

/// The key of a source line's row in the script's table. If the line is unknown, the type is added.
pub(super) fn line_key(origin: &Origin) -> String {
    match (origin.line, origin.best_type()) {
        (None, Some(name)) => format!("{}: {name}", origin.place()),
        _ => origin.place(),
    }
}

/// The URL fragment that opens one scenario, or the whole run for `None`. `choices` become its
/// query parameters, whose keys `script/view.js` lists.
pub(super) fn address(scenario: Option<&str>, choices: &[(&str, &str)]) -> String {
    let choices = choices
        .iter()
        .map(|(key, value)| format!("{key}={}", escaped(value)));
    let path = scenario.map(anchor).unwrap_or_default();
    format!("#{path}?{}", Vec::from_iter(choices).join("&"))
}

//! How the page tells lines apart, and leads to them.

use boxscore_format::{Kind, Origin};

use super::parts::{anchor, escaped};

/// What the script knows the row of a line by. All the types of one line share it.
pub(super) fn line_key(origin: &Origin) -> String {
    match (&origin.file, &origin.function) {
        (None, Some(function)) => format!("{} in {function}", origin.place()),
        _ => origin.place(),
    }
}

pub(super) fn is_box(origin: &Origin) -> bool {
    matches!(
        origin.kind,
        Kind::Box | Kind::BoxedClosure | Kind::BoxedFuture
    )
}

/// The address of a view of one scenario, or else of the whole run. `script/view.js` has the keys.
pub(super) fn address(scenario: Option<&str>, choices: &[(&str, &str)]) -> String {
    let choices = choices
        .iter()
        .map(|(key, value)| format!("{key}={}", escaped(value)));
    let path = scenario.map(anchor).unwrap_or_default();
    format!("#{path}?{}", Vec::from_iter(choices).join("&"))
}

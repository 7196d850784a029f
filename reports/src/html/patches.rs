//! The patch that carries out a piece of advice.

use boxscore_format::results::Results;
use boxscore_format::{Advice, Place};
use maud::{Markup, html};

/// `at` is the line to change. It tells apart the patches that have the same words.
pub(super) fn of(results: &Results, advice: &Advice, at: Option<&Place>) -> Option<Markup> {
    let patches = results.patches.iter();
    let alike = Vec::from_iter(patches.filter(|patch| patch.text == advice.text));
    let patch = match alike[..] {
        [only] => only,
        _ => alike.into_iter().find(|patch| Some(&patch.at) == at)?,
    };
    Some(html! {
        pre.patch tabindex="0" aria-label={ "A patch to " (patch.at.file) } {
            span.muted { (patch.at.file) } "\n"
            @for line in patch.diff.lines() {
                @match line.chars().next() {
                    Some('+') => ins { (line) },
                    Some('-') => del { (line) },
                    Some('@') => span.muted { (line) },
                    _ => (line),
                }
                "\n"
            }
        }
    })
}

//! Says what was run, when, at which commit, with which filter, and how it ended.

use boxscore_format::results::{Results, Selection};
use maud::{Markup, html};

use crate::gate::counted;

pub(super) fn facts(results: &Results) -> Markup {
    html! {
        ul.facts {
            @if let Some(run) = &results.invocation {
                li { code { (run.command) } }
                li { time datetime=(run.time) { (run.time.replace('T', " ").replace('Z', " UTC")) } }
                @if let Some(commit) = &run.commit {
                    li {
                        "commit " code title=(commit) { (commit.get(..10).unwrap_or(commit)) }
                        @if run.modified { ", with changes" }
                    }
                }
            }
            @if !results.is_of_program() { li { (filter(&results.selection)) } }
            li { (ending(results)) }
            @if !results.build.target.is_empty() {
                li { (results.build.target) ", " (results.build.settings()) }
            }
        }
    }
}

fn filter(selection: &Selection) -> String {
    let mut parts = Vec::new();
    parts.extend(
        selection
            .filters
            .iter()
            .map(|one| format!("filter {one:?}")),
    );
    parts.extend(selection.skips.iter().map(|one| format!("without {one:?}")));
    if let Some(shard) = selection.shard {
        parts.push(format!("shard {}/{}", shard.index, shard.count));
    }
    if parts.is_empty() {
        return "no filter".into();
    }
    parts.join(", ")
}

fn ending(results: &Results) -> String {
    if let Some(fate) = results.scenarios.first().and_then(|first| first.fate()) {
        return fate;
    }
    let all = counted(results.scenarios.len() as f64, "scenario");
    match results.scenarios.len() - results.finished().count() {
        0 => format!("{all} finished"),
        failed => format!("{failed} of {all} did not finish"),
    }
}

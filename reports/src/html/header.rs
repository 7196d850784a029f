//! Says what was run, when, at which commit, with which filter, and how it ended.

use std::collections::BTreeSet;

use boxscore_format::results::{Results, Selection};
use maud::{Markup, html};

use super::nouns::counted;

/// The page's title, which tells runs apart. It must start with `boxscore`, since the CLI
/// recognises its own pages by that.
pub(super) fn title(results: &Results) -> String {
    const MOST_PACKAGES: usize = 2;

    let suites = results.scenarios.iter().map(|scenario| &scenario.suite);
    let packages = suites.filter_map(|suite| suite.split('/').next());
    let packages = BTreeSet::from_iter(packages.filter(|package| !package.is_empty()));
    let mut title = String::from("boxscore: ");
    match &results.scenarios[..] {
        [first, rest @ ..] if rest.is_empty() || results.is_of_program() => title += &first.name,
        all => {
            title += &counted(results, all.len());
            if (1..=MOST_PACKAGES).contains(&packages.len()) {
                title += &format!(" of {}", Vec::from_iter(packages).join(" and "));
            }
        }
    }
    if let Some(run) = &results.invocation {
        title += &format!(", {}", readable(&run.time));
    }
    title
}

fn readable(time: &str) -> String {
    time.replace('T', " ").replace('Z', " UTC")
}

pub(super) fn facts(results: &Results) -> Markup {
    html! {
        ul.facts {
            @if let Some(run) = &results.invocation {
                li { code { (run.command) } }
                li { time datetime=(run.time) { (readable(&run.time)) } }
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
    let filters = selection
        .filters
        .iter()
        .map(|one| format!("filter {one:?}"));
    let skips = selection.skips.iter().map(|one| format!("without {one:?}"));
    let mut parts = Vec::from_iter(filters.chain(skips));
    if let Some(shard) = selection.shard {
        parts.push(format!("shard {}/{}", shard.index, shard.count));
    }
    if parts.is_empty() {
        return "no filter".into();
    }
    parts.join(", ")
}

fn ending(results: &Results) -> String {
    if let Some(fate) = results.fate() {
        return fate;
    }
    let all = counted(results, results.scenarios.len());
    match results.scenarios.len() - results.finished().count() {
        0 => format!("{all} finished"),
        failed => format!("{failed} of {all} did not finish"),
    }
}

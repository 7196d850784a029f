//! The report: one page that works offline.
//!
//! The verdict is plain HTML, and maud escapes all text that goes into it. The JavaScript modules
//! in `script/` draw the rest, from the figures that `data` embeds in the page. For a browser with
//! JavaScript turned off, `plain` writes static tables instead.

mod crates;
mod data;
mod details;
mod entry;
mod header;
mod heap;
mod index;
mod leads;
mod lines;
mod measures;
mod nouns;
pub mod parts;
mod plain;
mod scenario;
mod scripts;
mod sites;
mod sum;
mod verdict;

use boxscore_format::results::Results;
use maud::{Markup, html};

use crate::charts;
use crate::review::Review;
use entry::Entry;

/// The complete `index.html`. `story`, if given, is shown at the top in place of the verdict.
pub fn page(results: &Results, review: Option<&Review>, story: Option<Markup>) -> String {
    let entries = Entry::all(results, review);
    let story = story.or_else(|| heap::section(results).filter(|_| review.is_none()));
    let experiments = Vec::from_iter(&results.experiments);
    let main = html! {
        @if let Some(story) = story {
            (verdict::problems(results))
            (story)
        } @else {
            (verdict::section(results, review))
            (leads::section(results))
            (parts::figures(charts::experiment(&experiments, |name| name)))
        }
        div #app {}
        noscript { (plain::tables(results, &entries)) }
    };
    let scripts = html! { (data::element(results, &entries, review)) (scripts::elements()) };
    let title = header::title(results);
    parts::document(&title, header::facts(results), main, scripts)
}

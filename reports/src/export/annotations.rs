//! Annotations for GitHub Actions.

use boxscore_format::text::count;

use crate::gate::{Unseen, Why, signed};
use crate::review::{Block, Review};

/// The most error annotations that GitHub shows for one step of a workflow.
const MOST: usize = 10;

/// GitHub workflow commands, such as `::error file=...`, that annotate the worst causes and the
/// changed lines that were not seen to run. `prefix` is the workspace's path in the repository.
pub fn annotations(review: &Review, prefix: &str) -> String {
    let is_located = |block: &&Block| block.is_cause || block.heading.scenario.is_some();
    let bad = review.blocks.iter().filter(|block| block.is_bad);
    let loosened = review.blocks.iter().filter(|block| block.is_of_tolerances);
    let shown = bad.filter(is_located).take(MOST).chain(loosened);
    let mut text = String::from_iter(shown.map(|block| annotation(block, review, prefix)));
    // GitHub has a separate limit for notices, which is the same as for errors.
    let unseen = review.comparison.unseen.iter();
    let known = unseen.filter(|unseen| unseen.why != Why::Unknown);
    text.extend(known.take(MOST).map(|unseen| notice(unseen, prefix)));
    text
}

fn notice(unseen: &Unseen, prefix: &str) -> String {
    let file = property(&format!("{prefix}{}", unseen.file));
    let (first, last, why) = (unseen.lines.start(), unseen.lines.end(), unseen.why);
    format!(
        "::notice file={file},line={first},endLine={last},title=The allocation check did not see this::Changed, and {why}\n"
    )
}

fn annotation(block: &Block, review: &Review, prefix: &str) -> String {
    let (level, title) = if block.is_of_baseline {
        ("warning", "The allocation baseline changed")
    } else if block.is_of_tolerances {
        ("warning", "The allocation tolerances were loosened")
    } else if review.comparison.passed() {
        ("warning", "A rise in allocations was accepted")
    } else {
        ("error", "The allocation check failed")
    };
    let place = block.places.first().map(|place| {
        let file = property(&format!("{prefix}{}", place.file));
        format!("file={file},line={},", place.line)
    });
    let place = place.unwrap_or_default();
    let size = block.size.map(|size| {
        let [allocs, bytes] = [size.change.allocs, size.change.bytes].map(signed);
        let reach = count(size.reach as f64, "scenario");
        format!("\nIn all: {allocs} allocations and {bytes} bytes, in {reach}")
    });
    let message = data(&format!("{block}{}", size.unwrap_or_default()));
    format!("::{level} {place}title={title}::{message}\n")
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

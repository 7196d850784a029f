//! Annotations for GitHub Actions.

use crate::review::{Block, Review};

/// GitHub shows no more errors than this for one step.
const MOST: usize = 10;

/// A workflow command for each of the worst causes. `prefix` is the workspace's folder in the
/// repository.
pub fn annotations(review: &Review, prefix: &str) -> String {
    let is_located = |block: &&Block| block.is_cause || block.heading.scenario.is_some();
    let bad = review.blocks.iter().filter(|block| block.is_bad);
    let loosened = review.blocks.iter().filter(|block| block.is_of_tolerances);
    let shown = bad.filter(is_located).take(MOST).chain(loosened);
    shown
        .map(|block| annotation(block, review, prefix))
        .collect()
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
    let message = data(&block.to_string());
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

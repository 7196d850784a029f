//! Results and their source in; advice and its patches out.
//!
//! Advice is a fact of the run and a syntax tree that agree. Each rule rewrites one shape of code,
//! in a way that keeps its behaviour. Where a rule cannot tell that the result compiles, or what it
//! saves, it gives only a [`Candidate`], for `cargo boxscore fix` to try.

mod edits;
mod marks;
mod proposals;
mod rules;
mod spots;
mod syntax;

use std::path::Path;

use boxscore_format::results::Results;

pub use edits::{apply, diff, overlap};
pub use proposals::Candidate;
pub use syntax::is_test_attribute;

/// Gives `results` all that their source in `root` adds: advice, patches, and the marks on frames
/// and on sites. Returns every change that is worth trying, the most promising first.
///
/// ```
/// let mut results = boxscore_format::results::Results::default();
/// let candidates = boxscore_advice::annotate(&mut results, ".".as_ref());
/// assert!(candidates.is_empty() && results.patches.is_empty());
/// ```
pub fn annotate(results: &mut Results, root: &Path) -> Vec<Candidate> {
    let files = marks::own_files(results, root);
    let outlines = files
        .iter()
        .map(|(name, file)| (name.as_str(), syntax::Outline::of(file)));
    let outlines = outlines.collect();
    marks::mark(results, &outlines);
    let found = proposals::find(results, &outlines, &syntax::Declarations::under(root));
    proposals::record(found, results)
}

//! Figures from .NET and Kotlin. `scripts/reference/run.sh` measures them.

use boxscore_format::results::Reference;

/// Each case and what it allocates per call.
pub fn cases() -> impl Iterator<Item = (&'static str, Reference)> {
    include_str!("../reference/per-call.csv")
        .lines()
        .skip(1)
        .map(|row| {
            let cells: Vec<_> = row.split(',').collect();
            let count = |index: usize| {
                cells[index]
                    .parse()
                    .expect("the script writes whole numbers")
            };
            (
                cells[0],
                Reference {
                    runtime: cells[1].into(),
                    objects: count(2),
                    bytes: count(3),
                },
            )
        })
}

pub(crate) fn per_call(case: &str) -> Option<Reference> {
    cases()
        .find(|(name, _)| *name == case)
        .map(|(_, reference)| reference)
}

//! Figures from .NET and Kotlin. `scripts/reference/run.sh` measures them.

use boxscore_format::results::Reference;

/// Each case and what it allocates per call.
pub fn cases() -> impl Iterator<Item = (&'static str, Reference)> {
    let rows = include_str!("../reference/per-call.csv").lines().skip(1);
    rows.map(|row| {
        let cells: Vec<_> = row.split(',').collect();
        let count = |cell: &str| cell.parse().expect("the script writes whole numbers");
        let reference = Reference {
            runtime: cells[1].into(),
            objects: count(cells[2]),
            bytes: count(cells[3]),
        };
        (cells[0], reference)
    })
}

pub(crate) fn per_call(case: &str) -> Option<Reference> {
    cases().find_map(|(name, reference)| (name == case).then_some(reference))
}

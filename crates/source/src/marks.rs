//! Marks frames and sites with what their lines are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use boxscore_format::Place;
use boxscore_format::results::Results;
use rayon::prelude::*;

use crate::file::File;
use crate::outline::Outline;
use crate::scan::Scan;

/// A line, and whether the code in question is inside a closure there.
type Spot = (u32, bool);

/// The marks of these spots in the user's file `name`. `None` unless that really is inside `root`.
fn marks_in(root: &Path, name: &str, spots: &BTreeSet<Spot>) -> Option<BTreeMap<Spot, Marks>> {
    let path = root.join(name).canonicalize().ok()?;
    let is_inside = path.starts_with(root.canonicalize().ok()?);
    let file = File::read(&path).filter(|_| is_inside)?;
    let outline = Outline::of(&file);
    let scan = Scan::of(&file.text, &BTreeSet::new());
    let marks = |(line, in_closure): Spot| Marks {
        passes_on: outline.is_derived(line) || outline.is_in_wrapper(line),
        loop_line: outline.loop_around(line, in_closure),
        in_test: is_test_file(name)
            || scan
                .as_ref()
                .is_some_and(|scan| scan.is_all_tests || scan.test_code_at(line).is_some()),
    };
    Some(spots.iter().map(|&spot| (spot, marks(spot))).collect())
}

/// Cargo's own folders for tests and benchmarks, and the usual names for a module of tests.
fn is_test_file(name: &str) -> bool {
    let is_for_tests = |part: &str| ["tests", "benches", "tests.rs", "test.rs"].contains(&part);
    name.split('/').any(is_for_tests)
}

#[derive(Clone, Copy, Default)]
struct Marks {
    passes_on: bool,
    loop_line: Option<u32>,
    in_test: bool,
}

/// Marks the frames and sites of `results` with what their source in `root` says about them.
///
/// ```
/// let mut results = boxscore_format::results::Results::default();
/// boxscore_source::mark(&mut results, ".".as_ref());
/// ```
pub fn mark(results: &mut Results, root: &Path) {
    let mut wanted = BTreeMap::<String, BTreeSet<Spot>>::new();
    let frames = results.scenarios.iter().flat_map(|it| &it.frames);
    for frame in frames.filter(|frame| frame.own) {
        if let Some(Place { file, line }) = frame.place() {
            let spots = wanted.entry(file).or_default();
            spots.extend([(line, false), (line, frame.in_closure)]);
        }
    }
    let read = |(name, spots): (String, _)| Some((marks_in(root, &name, &spots)?, name));
    let known = wanted.into_par_iter().filter_map(read);
    let known = BTreeMap::from_par_iter(known.map(|(marks, name)| (name, marks)));
    let marks_at = |file: &Option<String>, line: Option<u32>, in_closure: bool| {
        known
            .get(file.as_ref()?)?
            .get(&(line?, in_closure))
            .copied()
    };
    for scenario in &mut results.scenarios {
        for frame in scenario.frames.iter_mut().filter(|frame| frame.own) {
            let marks = marks_at(&frame.file, frame.line, frame.in_closure).unwrap_or_default();
            frame.passes_on = marks.passes_on && !marks.in_test;
            frame.loop_line = marks.loop_line;
        }
        for site in &mut scenario.sites {
            site.in_test = marks_at(&site.origin.file, site.origin.line, false)
                .is_some_and(|marks| marks.in_test);
        }
    }
}

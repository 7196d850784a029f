//! Marks frames and sites with what their source shows: a loop, a wrapper function, or test code.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use boxscore_format::results::Results;
use rayon::prelude::*;

use crate::file;
use crate::outline::Outline;
use crate::scan::Scan;

/// What is known about one of the user's files.
struct Known {
    outline: Outline,
    scan: Scan,
    is_all_tests: bool,
}

impl Known {
    /// Reads the file `name`. `None` if it lies outside `root` once links are resolved, or if it
    /// cannot be read or parsed.
    fn of(root: &Path, name: &str) -> Option<Known> {
        /// Cargo's own folders for tests and benchmarks, and the usual names for a module of tests.
        const FOR_TESTS: [&str; 4] = ["tests", "benches", "tests.rs", "test.rs"];

        let path = root.join(name).canonicalize().ok()?;
        let is_inside = path.starts_with(root.canonicalize().ok()?);
        let text = file::read(&path).filter(|_| is_inside)?;
        let scan = Scan::of(&text, &BTreeSet::new())?;
        Some(Known {
            outline: Outline::of(&file::parse(&text)?),
            is_all_tests: scan.is_all_tests
                || name.split('/').any(|part| FOR_TESTS.contains(&part)),
            scan,
        })
    }

    fn is_in_test(&self, line: u32) -> bool {
        self.is_all_tests || self.scan.test_code_at(line).is_some()
    }
}

/// Reads the source under `root`, and marks the frames and sites of `results` that are in a loop,
/// in a function that only wraps a call, or in test code.
///
/// ```
/// let mut results = boxscore_format::results::Results::default();
/// boxscore_source::mark(&mut results, ".".as_ref());
/// ```
pub fn mark(results: &mut Results, root: &Path) {
    let frames = results.scenarios.iter().flat_map(|it| &it.frames);
    let own = frames.filter(|frame| frame.own);
    let names = HashSet::<_>::from_iter(own.filter_map(|frame| frame.file.as_ref()));
    let read = |name: &String| Some((name.clone(), Known::of(root, name)?));
    let known: BTreeMap<_, _> = names.into_par_iter().filter_map(read).collect();
    let find = |file: &Option<String>, line: Option<u32>| known.get(file.as_ref()?).zip(line);

    for scenario in &mut results.scenarios {
        for frame in scenario.frames.iter_mut().filter(|frame| frame.own) {
            if let Some((file, line)) = find(&frame.file, frame.line) {
                frame.passes_on = file.outline.passes_on(line) && !file.is_in_test(line);
                frame.loop_line = file.outline.loop_around(line, frame.in_closure);
            }
        }
        for site in &mut scenario.sites {
            let place = find(&site.origin.file, site.origin.line);
            site.in_test = place.is_some_and(|(file, line)| file.is_in_test(line));
        }
    }
}

//! Marks frames and sites with what their lines are.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use boxscore_format::results::Results;

use crate::file::File;
use crate::outline::Outline;
use crate::scan::Scan;

/// The user's files that are on any stack, and really are inside `root`.
fn own_files(results: &Results, root: &Path) -> BTreeMap<String, File> {
    let frames = results
        .scenarios
        .iter()
        .flat_map(|scenario| &scenario.frames);
    let names = BTreeSet::from_iter(
        frames
            .filter(|frame| frame.own)
            .filter_map(|frame| frame.file.as_ref()),
    );
    let read = |name: &String| {
        let path = root.join(name).canonicalize().ok()?;
        let is_inside = path.starts_with(root.canonicalize().ok()?);
        Some((name.clone(), File::read(&path).filter(|_| is_inside)?))
    };
    names.into_iter().filter_map(read).collect()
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
    let files = own_files(results, root);
    let outlines = BTreeMap::from_iter(files.iter().map(|(name, file)| {
        (
            &**name,
            (Outline::of(file), Scan::of(&file.text, &BTreeSet::new())),
        )
    }));
    let mut known = HashMap::new();
    let mut marks_at = |file: &Option<String>, line: Option<u32>, in_closure: bool| {
        let (&name, (outline, scan)) = outlines.get_key_value(file.as_deref()?)?;
        let line = line?;
        let marks = known
            .entry((name, line, in_closure))
            .or_insert_with(|| Marks {
                passes_on: outline.is_derived(line) || outline.is_in_wrapper(line),
                loop_line: outline.loop_around(line, in_closure),
                in_test: is_test_file(name)
                    || scan
                        .as_ref()
                        .is_some_and(|scan| scan.is_all_tests || scan.test_code_at(line).is_some()),
            });
        Some(*marks)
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

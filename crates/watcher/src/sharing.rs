//! Finishes fresh results for sharing: adds the source around your own frames, and removes local folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use boxscore_format::results::Results;

const CONTEXT: u32 = 2;
const LONGEST_LINE: usize = 200;

/// Marks `results` from the source in `root`, adds excerpts of it, and hides local folders.
pub fn finish(results: &mut Results, root: &Path) {
    boxscore_source::mark(results, root);
    add_excerpts(results, root);
    for scenario in &mut results.scenarios {
        // A panic's message may have any path in it.
        for text in scenario.error.iter_mut().chain(&mut scenario.last_lines) {
            *text = without_local_folders(text, root);
        }
    }
}

/// Adds the lines around each of the user's own frames and findings.
pub fn add_excerpts(results: &mut Results, root: &Path) {
    let mut wanted = BTreeMap::<&String, BTreeSet<u32>>::new();
    let frames = results
        .scenarios
        .iter()
        .flat_map(|scenario| &scenario.frames);
    let of_frames = frames
        .filter(|frame| frame.own)
        .map(|frame| (&frame.file, frame.line));
    let heaps = results.scenarios.iter().flat_map(|scenario| &scenario.heap);
    let findings = heaps.flat_map(|heap| &heap.findings);
    let of_findings = findings.map(|finding| (&finding.definition.file, finding.definition.line));
    for place in of_frames.chain(of_findings) {
        if let (Some(file), Some(line)) = place {
            let around = line.saturating_sub(CONTEXT)..=line + CONTEXT;
            wanted.entry(file).or_default().extend(around);
        }
    }
    for (file, numbers) in wanted {
        let Some(source) = own_source(root, file) else {
            continue;
        };
        let excerpts = results.sources.entry(file.clone()).or_default();
        for (number, line) in (1..).zip(source.lines()) {
            if numbers.contains(&number) {
                excerpts.insert(number, line.chars().take(LONGEST_LINE).collect());
            }
        }
    }
}

/// Puts short names in the place of the workspace's folder, cargo's and the user's home.
pub fn without_local_folders(text: &str, root: &Path) -> String {
    let cargo_home = std::env::var_os("CARGO_HOME").map(std::path::PathBuf::from);
    let folders = [
        (Some(root.into()), "."),
        (cargo_home, "$CARGO_HOME"),
        (std::env::home_dir(), "~"),
    ];
    let mut text = text.to_owned();
    for (folder, stand_in) in &folders {
        if let Some(folder) = folder.as_ref().filter(|folder| folder.parent().is_some()) {
            text = text.replace(&*folder.to_string_lossy(), stand_in);
        }
    }
    text
}

/// A Rust file that really is inside the workspace, whatever links or dots its name has.
fn own_source(root: &Path, file: &str) -> Option<String> {
    let path = root.join(file).canonicalize().ok()?;
    let is_own =
        path.starts_with(root.canonicalize().ok()?) && path.extension()? == "rs" && path.is_file();
    if is_own {
        std::fs::read_to_string(path).ok()
    } else {
        None
    }
}

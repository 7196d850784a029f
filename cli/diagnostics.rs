//! Failures, wasteful lines and findings as cargo's `compiler-message` lines, for an editor.

use std::path::PathBuf;

use boxscore_builder::{Project, package_with};
use boxscore_format::results::Results;
use boxscore_format::{Place, text};
use boxscore_host::terminal;
use boxscore_reports::review::Review;
use cargo_metadata::Package;
use serde_json::{Value, json};

/// More warnings than this would bury the compiler's own.
const MOST_WARNINGS: usize = 10;

pub struct Diagnostics {
    source_root: PathBuf,
    workspace_root: PathBuf,
    /// Those with the longest folders come first.
    packages: Vec<Package>,
}

impl Diagnostics {
    pub fn of(project: &Project) -> Diagnostics {
        let mut packages = Vec::from_iter(project.members().into_iter().cloned());
        packages.sort_by_key(|package| std::cmp::Reverse(package.manifest_path.as_str().len()));
        Diagnostics {
            source_root: project.source_root.clone(),
            workspace_root: project.root().into(),
            packages,
        }
    }

    /// Without a review, the failures are those that the results show by themselves.
    pub fn print(&self, results: &Results, review: Option<&Review>) {
        let mut failures = Vec::new();
        if let Some(review) = review {
            let bad = review.blocks.iter().filter(|block| block.is_bad);
            let level = if review.comparison.passed() {
                "warning"
            } else {
                "error"
            };
            failures
                .extend(bad.map(|block| (level, block.to_string(), block.places.first().cloned())));
        }
        for scenario in results.scenarios.iter().filter(|_| review.is_none()) {
            let place = scenario.own_sites().find_map(|site| site.origin.own_line());
            for why in scenario.error.iter().chain(scenario.over_budget()) {
                failures.push(("error", format!("{}: {why}", scenario.name), place.clone()));
            }
        }
        let is_success = failures.iter().all(|&(level, ..)| level != "error");
        for (level, text, place) in failures {
            terminal::say_json(self.message(level, "allocations", text.trim(), place.as_ref()));
        }
        let wasteful = text::wasteful_lines(&results.scenarios);
        for (place, text) in wasteful.iter().take(MOST_WARNINGS) {
            terminal::say_json(self.message("warning", "waste", text, Some(place)));
        }
        for heap in results.scenarios.iter().flat_map(|scenario| &scenario.heap) {
            for finding in heap.findings.iter().take(MOST_WARNINGS) {
                let effect = boxscore_reports::heap::effect(finding, heap);
                let text = format!(
                    "{}: {} For this workload, that {effect}.",
                    finding.subject, finding.text
                );
                let place = finding.definition.place();
                terminal::say_json(self.message(
                    "warning",
                    finding.kind.name(),
                    &text,
                    place.as_ref(),
                ));
            }
        }
        finish(is_success);
    }

    /// The line's code, without its indentation. rustc counts from 1, and columns in characters.
    fn span(&self, place: &Place) -> Option<Value> {
        let path = self.source_root.join(&place.file);
        let text = std::fs::read_to_string(&path).ok()?;
        let mut lines = text.split_inclusive('\n');
        let above = lines.by_ref().take(place.line.checked_sub(1)? as usize);
        let offset: usize = above.map(str::len).sum();
        let line = lines.next()?.trim_end();
        let indent = line.len() - line.trim_start().len();
        let [start, end] = [&line[..indent], line].map(|part| part.chars().count() + 1);
        Some(json!({
            "file_name": path.strip_prefix(&self.workspace_root).unwrap_or(&path),
            "byte_start": offset + indent, "byte_end": offset + line.len(),
            "line_start": place.line, "line_end": place.line, "column_start": start, "column_end": end,
            "text": [{"text": line, "highlight_start": start, "highlight_end": end}],
            "is_primary": true, "label": null,
            "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
        }))
    }

    fn message(&self, level: &str, code: &str, text: &str, place: Option<&Place>) -> Value {
        let path = self.source_root.join(place.map_or("", |place| &place.file));
        let package = package_with(&self.packages, &path).or(self.packages.last());
        let targets = package.map_or(&[][..], |package| &package.targets);
        let arrow = place.map(|place| format!("  --> {place}\n"));
        json!({
            "reason": "compiler-message",
            "package_id": package.map(|package| &package.id),
            "manifest_path": package.map(|package| &package.manifest_path),
            "target": targets.iter().find(|target| target.src_path == path).or(targets.first()),
            "message": {
                "$message_type": "diagnostic",
                "message": text,
                "code": {"code": format!("boxscore::{code}"), "explanation": null},
                "level": level,
                "spans": Vec::from_iter(place.and_then(|place| self.span(place))),
                "children": [],
                "rendered": format!("{level}: {text}\n{}", arrow.unwrap_or_default()),
            },
        })
    }
}

/// Prints the last line, as cargo does.
pub fn finish(is_success: bool) {
    terminal::say_json(json!({"reason": "build-finished", "success": is_success}));
}

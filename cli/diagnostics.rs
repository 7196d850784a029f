//! Prints failures, wasteful lines and suggested edits as cargo's JSON `compiler-message` lines, so
//! that an editor can show them.

use std::path::PathBuf;

use boxscore_builder::{Project, package_with};
use boxscore_format::results::Results;
use boxscore_format::{Place, text};
use boxscore_host::terminal;
use boxscore_reports::review::Review;
use cargo_metadata::Package;
use clap::ValueEnum;
use serde_json::{Value, json};

/// The limit on the warnings for wasteful lines, and on those for each heap snapshot. More would
/// bury the compiler's own warnings.
const MOST_WARNINGS: usize = 10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    Human,
    #[value(alias = "json-diagnostic-rendered-ansi")]
    Json,
}

pub struct Diagnostics {
    source_root: PathBuf,
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

impl Diagnostics {
    pub fn of(project: &Project) -> Diagnostics {
        Diagnostics {
            source_root: project.source_root.clone(),
            workspace_root: project.root().into(),
            packages: project.members().into_iter().cloned().collect(),
        }
    }

    /// Prints every diagnostic. With a `review`, the failures are its regressions. Without one,
    /// they are the scenarios that failed or broke a budget.
    pub fn print(&self, results: &Results, review: Option<&Review>) {
        let mut is_success = true;
        if let Some(review) = review {
            let has_passed = review.comparison.passed();
            let level = if has_passed { "warning" } else { "error" };
            for block in review.blocks.iter().filter(|block| block.is_bad) {
                is_success &= has_passed;
                self.say(
                    level,
                    "allocations",
                    block.to_string().trim(),
                    block.places.first(),
                );
            }
        }
        for scenario in results.scenarios.iter().filter(|_| review.is_none()) {
            let place = scenario.own_sites().find_map(|site| site.origin.own_line());
            for why in scenario.error.iter().chain(scenario.over_budget()) {
                is_success = false;
                let text = format!("{}: {why}", scenario.name);
                self.say("error", "allocations", text.trim(), place.as_ref());
            }
        }
        let wasteful = text::wasteful_lines(&results.scenarios);
        for (place, text) in wasteful.iter().take(MOST_WARNINGS) {
            self.say("warning", "waste", text, Some(place));
        }
        for heap in results.scenarios.iter().flat_map(|scenario| &scenario.heap) {
            for finding in heap.findings.iter().take(MOST_WARNINGS) {
                let effect = boxscore_reports::heap::effect(finding, heap);
                let (subject, advice) = (&finding.subject, &finding.text);
                let text = format!("{subject}: {advice} For this workload, that {effect}.");
                let place = finding.definition.place();
                self.say("warning", finding.kind.name(), &text, place.as_ref());
            }
        }
        finish(is_success);
    }

    /// A span in rustc's JSON for the code on a line, without its indentation. Columns count
    /// characters from 1. `None` if the line cannot be read.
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

    fn say(&self, level: &str, code: &str, text: &str, place: Option<&Place>) {
        let path = self.source_root.join(place.map_or("", |place| &place.file));
        let outermost = self
            .packages
            .iter()
            .min_by_key(|package| package.manifest_path.as_str().len());
        let package = package_with(&self.packages, &path).or(outermost);
        let targets = package.map_or(&[][..], |package| &package.targets);
        let arrow = place.map(|place| format!("  --> {place}\n"));
        terminal::say_json(json!({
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
        }));
    }
}

/// Prints the `build-finished` line that ends cargo's JSON output, if JSON was asked for.
pub fn finish(is_success: bool) {
    terminal::say_json(json!({"reason": "build-finished", "success": is_success}));
}

//! Failures and advice as cargo's `compiler-message` lines, for an editor or for `rustfix`.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use boxscore_format::results::{Patch, Results};
use boxscore_format::text::count;
use boxscore_format::{Place, savings};
use boxscore_reports::review::Review;
use cargo_metadata::Package;
use serde_json::{Value, json};

use crate::cargo::{Project, package_with};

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
        let mut lines = Vec::new();
        for (level, text, place) in failures {
            let span = place.as_ref().and_then(|place| self.line_span(place));
            lines.push(self.message(
                place.as_ref(),
                diagnostic(
                    level,
                    "allocations",
                    text.trim(),
                    place.as_ref(),
                    Vec::from_iter(span),
                    Vec::new(),
                ),
            ));
        }
        for saving in savings::of(results.finished().flat_map(|one| one.own_sites())) {
            let place = saving.origin.own_line();
            let is_it = |patch: &&Patch| {
                patch.text == saving.advice.text && Some(&patch.at) == place.as_ref()
            };
            if let Some(patch) = results.patches.iter().find(is_it) {
                lines.push(self.message(Some(&patch.at), self.advice(patch, saving.saves)));
            }
        }
        lines.push(json!({"reason": "build-finished", "success": is_success}));
        for line in lines {
            _ = writeln!(std::io::stdout(), "{line}");
        }
    }

    fn advice(&self, patch: &Patch, saves: f64) -> Value {
        let text = self.read(&patch.at).unwrap_or_default();
        let replacement = |edit: &boxscore_format::results::Edit| {
            let mut span = self.span(&patch.at, &text, edit.bytes.clone())?;
            span["suggested_replacement"] = edit.text.clone().into();
            span["suggestion_applicability"] = "MaybeIncorrect".into();
            Some(span)
        };
        let spans: Option<Vec<_>> = patch.edits.iter().map(replacement).collect();
        let help = json!({
            "message": "`cargo boxscore fix` tests and measures this change",
            "code": null, "level": "help", "spans": spans.unwrap_or_default(), "children": [], "rendered": null,
        });
        let message = format!(
            "{} can be avoided. {}",
            count(saves, "allocation"),
            patch.text
        );
        let own = Vec::from_iter(self.line_span(&patch.at));
        diagnostic(
            "warning",
            patch.kind.name(),
            &message,
            Some(&patch.at),
            own,
            vec![help],
        )
    }

    fn read(&self, place: &Place) -> Option<String> {
        std::fs::read_to_string(self.source_root.join(&place.file)).ok()
    }

    fn line_span(&self, place: &Place) -> Option<Value> {
        let text = self.read(place)?;
        let mut lines = text.split_inclusive('\n');
        let start: usize = lines
            .by_ref()
            .take(place.line.checked_sub(1)? as usize)
            .map(str::len)
            .sum();
        let line = lines.next()?;
        let indent = line.len() - line.trim_start().len();
        self.span(
            place,
            &text,
            start + indent..start + indent + line.trim().len(),
        )
    }

    /// rustc counts lines and columns from 1, and columns in characters.
    fn span(&self, place: &Place, text: &str, bytes: Range<usize>) -> Option<Value> {
        let position = |offset: usize| {
            let before = text.get(..offset)?;
            let line = before.rsplit('\n').next()?;
            Some((before.matches('\n').count() + 1, line.chars().count() + 1))
        };
        let ((first, start), (last, end)) = (position(bytes.start)?, position(bytes.end)?);
        let shown = (1..)
            .zip(text.lines())
            .filter(|(number, _)| (first..=last).contains(number));
        let shown = shown.map(|(number, line)| {
            let from = if number == first { start } else { 1 };
            let to = if number == last {
                end
            } else {
                line.chars().count() + 1
            };
            json!({"text": line, "highlight_start": from, "highlight_end": to})
        });
        let path = self.source_root.join(&place.file);
        Some(json!({
            "file_name": path.strip_prefix(&self.workspace_root).unwrap_or(&path),
            "byte_start": bytes.start, "byte_end": bytes.end,
            "line_start": first, "line_end": last, "column_start": start, "column_end": end,
            "is_primary": true, "text": Vec::from_iter(shown), "label": null,
            "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
        }))
    }

    fn message(&self, place: Option<&Place>, diagnostic: Value) -> Value {
        let path = self.source_root.join(place.map_or("", |place| &place.file));
        let package = package_with(&self.packages, &path).or(self.packages.last());
        let targets = package.map_or(&[][..], |package| &package.targets);
        json!({
            "reason": "compiler-message",
            "package_id": package.map(|package| &package.id),
            "manifest_path": package.map(|package| &package.manifest_path),
            "target": targets.iter().find(|target| target.src_path == path).or(targets.first()),
            "message": diagnostic,
        })
    }
}

fn diagnostic(
    level: &str,
    code: &str,
    message: &str,
    place: Option<&Place>,
    spans: Vec<Value>,
    children: Vec<Value>,
) -> Value {
    let arrow = place
        .map(|place| format!("  --> {place}\n"))
        .unwrap_or_default();
    json!({
        "$message_type": "diagnostic",
        "message": message,
        "code": {"code": format!("boxscore::{code}"), "explanation": null},
        "level": level,
        "spans": spans,
        "children": children,
        "rendered": format!("{level}: {message}\n{arrow}"),
    })
}

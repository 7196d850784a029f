//! Chooses whether each test is compared in its old form (before the change) or its new form.
//!
//! If the change touched no test, there is only one form. Otherwise each test's old form runs on
//! both versions of the code, and so does its new form if that differs. If neither form runs on
//! both, the old form on the old code is compared with the new form on the new code.

use std::collections::BTreeMap;

use anyhow::Result;
use boxscore_format::results::{Results, ScenarioResult, Source};
use boxscore_reports::gate::{Status, compare_runs};
use boxscore_reports::review::has_risen_at_changed_line;

use crate::findings::{Findings, Judged};
use crate::gauge::{Gauge, Lines, Measurement, Names, Request, Version};
use crate::question::Question;
use crate::trial::{Pair, Pairs, Trial, pairs};
use crate::{suites, unseen};

const IN_OLD_FORM: &str = "A test that differs is shown in its earlier form, with the new code.";
const AS_IT_STANDS: &str =
    "No form of a test ran on both versions of the code, so it is shown as it stands.";
const NO_FORM: &str = "neither the old test nor the new test passes on both versions of the code";

/// Compares the scenarios before and after a change. `gauge` takes all the measurements.
pub fn judge(gauge: &mut dyn Gauge, question: &Question<'_>) -> Result<Judged> {
    if question.source == Source::Suites {
        return suites::judge(gauge, question);
    }
    let touched = question.change.touched;
    let mut earlier = None;
    if touched.product || touched.tests {
        earlier = Some(gauge.measure(&Request::first_look(Version::OLD))?.results);
    }
    let has_lines = touched.product && unseen::has_changed_statements(question.change);
    let Measurement {
        results: later,
        lines,
    } = gauge.measure(&Request {
        needs_sites: question.needs_sites,
        needs_lines: has_lines && !touched.tests,
        ..Request::first_look(Version::NEW)
    })?;
    let mut hearing = Hearing {
        gauge,
        question,
        earlier: earlier.unwrap_or_else(|| later.clone()),
        later,
        findings: Findings::default(),
        lines: has_lines.then(Lines::default),
    };
    match (touched.product, touched.tests) {
        (false, _) => hearing.of_tests_alone(),
        (true, false) => hearing.of_product_alone(lines)?,
        (true, true) => hearing.of_both()?,
    }
    let findings = hearing.findings;
    let mut judged = findings.finish(&hearing.earlier, hearing.later, question);
    if has_lines {
        judged.comparison.unseen = unseen::find(question.change, hearing.lines.as_ref());
    }
    Ok(judged)
}

/// The state of one judgement of tests or benchmarks.
struct Hearing<'a> {
    gauge: &'a mut dyn Gauge,
    question: &'a Question<'a>,
    /// The first run of every test before the change. `later` is the first run after it.
    earlier: Results,
    later: Results,
    findings: Findings,
    /// The line coverage of the compared tests. `None` if coverage is not needed, or if it could
    /// not be measured.
    lines: Option<Lines>,
}

impl Hearing<'_> {
    /// Judges a change that leaves the product as it was, so that no test can be better or worse.
    fn of_tests_alone(&mut self) {
        let renamed = self.renamed();
        for (name, pair) in pairs(&self.earlier, &self.later, &renamed) {
            self.note_if_edited(&pair.before, &pair.after);
            let unchanged = Pair::unchanged(&pair.after);
            self.findings.compared.insert(name, unchanged);
        }
        self.note_the_rest(&renamed);
    }

    fn of_product_alone(&mut self, lines: Option<Lines>) -> Result<()> {
        let same = pairs(&self.earlier, &self.later, &BTreeMap::new());
        if same.len() == self.later.scenarios.len() {
            self.add_lines(lines);
        } else {
            self.measure_lines(Version::NEW, &same)?;
        }
        self.findings.compared = self.confirmed([Version::OLD, Version::NEW], same)?;
        self.note_the_rest(&BTreeMap::new());
        Ok(())
    }

    fn of_both(&mut self) -> Result<()> {
        let renamed = self.renamed();
        let old_forms = self.old_forms(&renamed)?;
        self.new_forms(&old_forms)?;
        self.as_they_stand(&renamed)?;
        self.note_the_rest(&renamed);
        Ok(())
    }

    /// Compares the old tests on both versions of the code. Returns the names of the tests that
    /// count as unedited: on the new code, the old and the new test allocate the same.
    fn old_forms(&mut self, renamed: &BTreeMap<String, String>) -> Result<Names> {
        let Measurement { results, lines } = self.gauge.measure(&Request {
            needs_lines: self.lines.is_some(),
            ..Request::first_look(Version::OLD_TESTS)
        })?;
        let forms = pairs(&self.earlier, &results, &BTreeMap::new());
        if forms.len() == results.scenarios.len() {
            self.add_lines(lines);
        } else {
            self.measure_lines(Version::OLD_TESTS, &forms)?;
        }

        let mut unedited = Names::new();
        for (name, Pair { before, after }) in pairs(&results, &self.later, renamed) {
            if forms.contains_key(&before.name) && !self.note_if_edited(&before, &after) {
                unedited.insert(name);
            }
        }
        let later_names =
            BTreeMap::from_iter(renamed.iter().map(|(later, earlier)| (earlier, later)));
        for (name, mut pair) in self.confirmed([Version::OLD, Version::OLD_TESTS], forms)? {
            let name = later_names.get(&name).map_or(name, |&later| later.clone());
            if !unedited.contains(&name) {
                pair.after.hint = Some(IN_OLD_FORM.into());
            }
            self.findings.compared.insert(name, pair);
        }
        Ok(unedited)
    }

    /// Compares each new or edited test on both versions of the code.
    fn new_forms(&mut self, unedited: &Names) -> Result<()> {
        let wanted = &names(self.later.finished()) - unedited;
        if wanted.is_empty() {
            return Ok(());
        }
        let on_old_code = self.gauge.measure(&Request {
            only: Some(&wanted),
            ..Request::first_look(Version::NEW_TESTS)
        })?;
        let forms = pairs(&on_old_code.results, &self.later, &BTreeMap::new());
        self.measure_lines(Version::NEW, &forms)?;
        for (name, pair) in self.confirmed([Version::NEW_TESTS, Version::NEW], forms)? {
            // If a test was compared both as it was before the change and as it is now, the verdict
            // shows the worse outcome.
            let status = |pair: &Pair| self.question.status(&pair.before, &pair.after);
            let rank = |pair: &Pair| status(pair).unwrap_or(Status::Varies);
            let old_form = self.findings.compared.get(&name);
            if old_form.is_none_or(|old_form| rank(&pair) < rank(old_form)) {
                self.findings.compared.insert(name, pair);
            }
        }
        Ok(())
    }

    /// The fallback for each test that has not been compared yet: compares the old test on the old
    /// code with the new test on the new code. An edit to the test may explain a difference, so the
    /// test fails the check only if allocations rose at a line that the change added or edited.
    fn as_they_stand(&mut self, renamed: &BTreeMap<String, String>) -> Result<()> {
        let mut forms = pairs(&self.earlier, &self.later, renamed);
        forms.retain(|name, _| !self.findings.compared.contains_key(name));
        let mut risen = Pairs::new();
        for (name, mut pair) in self.confirmed([Version::OLD, Version::NEW], forms)? {
            pair.before.name = name.clone();
            let [before, after] = [&pair.before, &pair.after].map(|test| Results {
                selection: self.later.selection.clone(),
                scenarios: vec![test.clone()],
                ..Results::default()
            });
            let mut comparison = compare_runs(&before, &after, self.question.policy, "");
            let change = comparison.changes.pop();
            if let Some(change) = &change
                && has_risen_at_changed_line(change, &pair.after, &self.question.change.diff)
            {
                pair.after.hint = Some(AS_IT_STANDS.into());
                risen.insert(name, pair);
                continue;
            }
            let remark = self.findings.remark(&name, Status::NotJudged);
            remark.movements = change.map(|change| change.movements).unwrap_or_default();
            remark.notes.push(NO_FORM.into());
            remark.before = Some(pair.before.without_sites());
        }
        self.measure_lines(Version::NEW, &risen)?;
        self.findings.compared.extend(risen);
        Ok(())
    }

    /// Whether the old and the new form of a test allocate differently on the same code. If so,
    /// adds a remark to `self.findings` that the test was edited.
    fn note_if_edited(&mut self, old_form: &ScenarioResult, new_form: &ScenarioResult) -> bool {
        let figures = |test: &ScenarioResult| (test.per_call.allocs, test.per_call.bytes);
        let is_edited = figures(old_form) != figures(new_form);
        if is_edited {
            self.findings.remark(&new_form.name, Status::Edited).before =
                Some(old_form.without_sites());
        }
        is_edited
    }

    /// Adds a remark to `self.findings` for each test that is new, is gone, or passes only after
    /// the change.
    fn note_the_rest(&mut self, renamed: &BTreeMap<String, String>) {
        let earlier =
            BTreeMap::from_iter(self.earlier.scenarios.iter().map(|test| (&test.name, test)));
        for test in self.later.finished() {
            let is_compared = self.findings.compared.contains_key(&test.name);
            match earlier.get(renamed.get(&test.name).unwrap_or(&test.name)) {
                None => _ = self.findings.remark(&test.name, Status::New),
                Some(old) if old.error.is_none() => {}
                Some(_) if !is_compared && self.question.change.touched.product => {
                    let note = format!("it fails at {}", self.question.against);
                    let remark = self.findings.remark(&test.name, Status::NotJudged);
                    remark.notes.push(note);
                }
                Some(_) => _ = self.findings.remark(&test.name, Status::Edited),
            }
        }
        let kept = &names(&self.later.scenarios) | &renamed.values().cloned().collect();
        let earlier = self.earlier.finished();
        for test in earlier.filter(|test| !kept.contains(&test.name)) {
            self.findings.remark(&test.name, Status::Gone).before = Some(test.without_sites());
        }
    }

    /// Maps the later name of each test whose file or module was renamed to its earlier name. `a::t`
    /// is taken to have become `b::t` if no other test that ends in `t` has come or gone.
    fn renamed(&self) -> BTreeMap<String, String> {
        let (earlier, later) = (names(&self.earlier.scenarios), names(&self.later.scenarios));
        let mut by_last_name = BTreeMap::<&str, [Vec<&String>; 2]>::new();
        for name in earlier.symmetric_difference(&later) {
            let last = name.rsplit([':', '/']).next().unwrap_or(name);
            by_last_name.entry(last).or_default()[usize::from(later.contains(name))].push(name);
        }
        let only_pair = |[gone, new]: [Vec<&String>; 2]| match (&gone[..], &new[..]) {
            ([gone], [new]) => Some(((*new).clone(), (*gone).clone())),
            _ => None,
        };
        by_last_name.into_values().filter_map(only_pair).collect()
    }

    fn confirmed(&mut self, versions: [Version; 2], mut pairs: Pairs) -> Result<Pairs> {
        let mut trial = Trial {
            gauge: self.gauge,
            question: self.question,
            versions,
            later: &mut self.later,
        };
        trial.confirm(&mut pairs)?;
        Ok(pairs)
    }

    /// Runs just `tests` in `version`, and adds the source lines that they run to `self.lines`. The
    /// coverage of an earlier run that included other tests cannot be reused, since a line counts
    /// as covered only if a compared test ran it.
    fn measure_lines(&mut self, version: Version, tests: &Pairs) -> Result<()> {
        if self.lines.is_some() && !tests.is_empty() {
            let measurement = self.gauge.measure(&Request {
                only: Some(&tests.keys().cloned().collect()),
                needs_lines: true,
                ..Request::first_look(version)
            })?;
            self.add_lines(measurement.lines);
        }
        Ok(())
    }

    fn add_lines(&mut self, lines: Option<Lines>) {
        match (&mut self.lines, lines) {
            (Some(all), Some(lines)) => all.add(&lines),
            _ => self.lines = None,
        }
    }
}

fn names<'a>(tests: impl IntoIterator<Item = &'a ScenarioResult>) -> Names {
    tests.into_iter().map(|test| test.name.clone()).collect()
}

//! Chooses which form of each test is compared.
//!
//! If the change touched no test, there is only one form. Otherwise each test's old form runs on
//! both versions of the code, and so does its new form if that is another. A test that has no form
//! which runs on both is compared as it stands.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use boxscore_format::results::{Results, ScenarioResult, Source};
use boxscore_reports::gate::{Status, compare_runs};
use boxscore_reports::review::has_risen_at_changed_line;

use crate::findings::{Findings, Judged};
use crate::gauge::{Gauge, Lines, Measurement, Names, Request, Version};
use crate::question::Question;
use crate::trial::{Pair, Pairs, Trial, pairs};
use crate::unseen;

const IN_OLD_FORM: &str = "A test that differs is shown in its earlier form, with the new code.";
const AS_IT_STANDS: &str =
    "No form of a test ran on both versions of the code, so it is shown as it stands.";
const NO_FORM: &str = "neither form of it passes on both versions of the code";

/// Measures what it must, and says what became of each scenario.
pub fn judge(gauge: &mut dyn Gauge, question: &Question<'_>) -> Result<Judged> {
    if question.source == Source::Suites {
        return of_suites(gauge, question);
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
        lines: has_lines.then(|| Some(Lines::default())),
    };
    match (touched.product, touched.tests) {
        (false, _) => hearing.of_tests_alone(),
        (true, false) => hearing.of_product_alone(lines)?,
        (true, true) => hearing.of_both()?,
    }
    let mut judged = hearing
        .findings
        .finish(&hearing.earlier, hearing.later, question);
    if let Some(lines) = hearing.lines {
        judged.comparison.unseen = unseen::find(question.change, lines.as_ref());
    }
    Ok(judged)
}

/// A suite is written to be gated, so its own code counts too, and both sides run as they are.
fn of_suites(gauge: &mut dyn Gauge, question: &Question<'_>) -> Result<Judged> {
    let mut compare = |needs_sites| {
        let mut measure = |version| {
            gauge.measure(&Request {
                needs_sites,
                ..Request::first_look(version)
            })
        };
        let before = measure(Version::OLD)?.results;
        if let Some(failed) = before
            .scenarios
            .iter()
            .find(|scenario| scenario.error.is_some())
        {
            bail!(
                "{:?} did not finish in {}, so there is nothing to compare it with. Leave it out with a filter",
                failed.name,
                question.against
            );
        }
        let results = measure(Version::NEW)?.results;
        let comparison = compare_runs(&before, &results, question.policy, question.against);
        Ok(Judged {
            results,
            comparison,
        })
    };
    let counted = compare(question.needs_sites)?;
    if question.needs_sites || counted.comparison.changes.is_empty() {
        return Ok(counted);
    }
    // The verdict stands without types and lines.
    Ok(compare(true).unwrap_or(counted))
}

struct Hearing<'a> {
    gauge: &'a mut dyn Gauge,
    question: &'a Question<'a>,
    /// The first looks at the base and at the work.
    earlier: Results,
    later: Results,
    findings: Findings,
    /// If lines are needed: those that compared tests have run, unless that is unknown.
    lines: Option<Option<Lines>>,
}

impl Hearing<'_> {
    /// The product is the same on both sides, so nothing can be better or worse.
    fn of_tests_alone(&mut self) {
        let renamed = self.renamed();
        for (name, pair) in pairs(&self.earlier, &self.later, &renamed) {
            self.note_if_edited(&pair.before, &pair.after);
            self.findings
                .compared
                .insert(name, Pair::unchanged(&pair.after));
        }
        self.note_the_rest(&renamed);
    }

    fn of_product_alone(&mut self, lines: Option<Lines>) -> Result<()> {
        let same = pairs(&self.earlier, &self.later, &BTreeMap::new());
        let is_whole = same.len() == self.later.scenarios.len();
        self.add_lines(Version::NEW, &same, is_whole.then_some(lines))?;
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

    /// Compares the base's tests on both versions of the code. Returns the names of the tests whose
    /// new form does just what their old form does.
    fn old_forms(&mut self, renamed: &BTreeMap<String, String>) -> Result<Names> {
        let Measurement { results, lines } = self.gauge.measure(&Request {
            needs_lines: self.lines.is_some(),
            ..Request::first_look(Version::OLD_TESTS)
        })?;
        let forms = pairs(&self.earlier, &results, &BTreeMap::new());
        let is_whole = forms.len() == results.scenarios.len();
        self.add_lines(Version::OLD_TESTS, &forms, is_whole.then_some(lines))?;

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
        self.add_lines(Version::NEW, &forms, None)?;
        for (name, pair) in self.confirmed([Version::NEW_TESTS, Version::NEW], forms)? {
            // The worse of a test's two forms stands for it.
            let rank = |pair: &Pair| {
                self.question
                    .status(&pair.before, &pair.after)
                    .unwrap_or(Status::Varies)
            };
            if self
                .findings
                .compared
                .get(&name)
                .is_none_or(|old_form| rank(&pair) < rank(old_form))
            {
                self.findings.compared.insert(name, pair);
            }
        }
        Ok(())
    }

    /// The difference between two forms may be the test's own, so only a rise at a line that the
    /// change wrote fails.
    fn as_they_stand(&mut self, renamed: &BTreeMap<String, String>) -> Result<()> {
        let mut forms = pairs(&self.earlier, &self.later, renamed);
        forms.retain(|name, _| !self.findings.compared.contains_key(name));
        for (name, mut pair) in self.confirmed([Version::OLD, Version::NEW], forms)? {
            pair.before.name = name.clone();
            let [before, after] = [&pair.before, &pair.after].map(|test| Results {
                selection: self.later.selection.clone(),
                scenarios: vec![test.clone()],
                ..Results::default()
            });
            let change = compare_runs(&before, &after, self.question.policy, "")
                .changes
                .pop();
            let diff = &self.question.change.diff;
            if change
                .as_ref()
                .is_some_and(|change| has_risen_at_changed_line(change, &pair.after, diff))
            {
                pair.after.hint = Some(AS_IT_STANDS.into());
                self.findings.compared.insert(name, pair);
                continue;
            }
            let remark = self.findings.remark(&name, Status::NotJudged);
            remark.movements = change.map(|change| change.movements).unwrap_or_default();
            remark.notes.push(NO_FORM.into());
            remark.before = Some(pair.before.without_sites());
        }
        Ok(())
    }

    /// Returns whether two forms of a test differ on the same code.
    fn note_if_edited(&mut self, old_form: &ScenarioResult, new_form: &ScenarioResult) -> bool {
        let figures = |test: &ScenarioResult| (test.per_call.allocs, test.per_call.bytes);
        let is_edited = figures(old_form) != figures(new_form);
        if is_edited {
            self.findings.remark(&new_form.name, Status::Edited).before =
                Some(old_form.without_sites());
        }
        is_edited
    }

    /// Notes the tests that only one side has, and those that fail at the base.
    fn note_the_rest(&mut self, renamed: &BTreeMap<String, String>) {
        let earlier =
            BTreeMap::from_iter(self.earlier.scenarios.iter().map(|test| (&test.name, test)));
        for test in self.later.finished() {
            let is_compared = self.findings.compared.contains_key(&test.name);
            match earlier.get(renamed.get(&test.name).unwrap_or(&test.name)) {
                None => _ = self.findings.remark(&test.name, Status::New),
                Some(old)
                    if old.error.is_some()
                        && !is_compared
                        && self.question.change.touched.product =>
                {
                    let note = format!("it fails at {}", self.question.against);
                    self.findings
                        .remark(&test.name, Status::NotJudged)
                        .notes
                        .push(note);
                }
                Some(old) if old.error.is_some() => {
                    _ = self.findings.remark(&test.name, Status::Edited)
                }
                Some(_) => {}
            }
        }
        let kept = &names(&self.later.scenarios) | &renamed.values().cloned().collect();
        for test in self
            .earlier
            .finished()
            .filter(|test| !kept.contains(&test.name))
        {
            self.findings.remark(&test.name, Status::Gone).before = Some(test.without_sites());
        }
    }

    /// The earlier name of each test whose file or module has another name now. It is the only test
    /// that has gone, and the only new one, with that last name.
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

    /// Adds the lines that `tests` run in `version`. `known` has them if a run was of just those.
    fn add_lines(
        &mut self,
        version: Version,
        tests: &Pairs,
        known: Option<Option<Lines>>,
    ) -> Result<()> {
        let Some(Some(all)) = &mut self.lines else {
            return Ok(());
        };
        let names = Names::from_iter(tests.keys().cloned());
        let request = Request {
            only: Some(&names),
            needs_lines: true,
            ..Request::first_look(version)
        };
        match known.map_or_else(|| anyhow::Ok(self.gauge.measure(&request)?.lines), Ok)? {
            Some(lines) => all.add(&lines),
            None => self.lines = Some(None),
        }
        Ok(())
    }
}

fn names<'a>(tests: impl IntoIterator<Item = &'a ScenarioResult>) -> Names {
    tests.into_iter().map(|test| test.name.clone()).collect()
}

//! Combines the outcomes of all the tests into one verdict.

use std::collections::BTreeMap;

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_reports::gate::{Change, Comparison, Status, compare_runs};

use crate::question::Question;
use crate::trial::{Pair, Pairs};

/// A verdict, with the results that it is about.
pub struct Judged {
    /// The results after the change. For a test that differs, the figures and allocation sites come
    /// from the runs that the verdict is based on, and not from the first run.
    pub results: Results,
    /// The verdict, with each test's outcome, such as better, worse or new.
    pub comparison: Comparison,
}

#[derive(Default)]
pub(crate) struct Findings {
    /// The tests that were compared, by the name that the verdict gives them.
    pub(crate) compared: Pairs,
    /// By a test's name, what to report if the test was not compared or showed no difference.
    pub(crate) remarks: BTreeMap<String, Change>,
}

impl Findings {
    pub(crate) fn remark(&mut self, name: &str, status: Status) -> &mut Change {
        let change = Change {
            fails: false,
            ..Change::new(name, status)
        };
        let entry = self.remarks.entry(name.into());
        entry.insert_entry(change).into_mut()
    }

    /// Makes the verdict. `earlier` and `later` are the first runs before and after the change.
    pub(crate) fn finish(
        mut self,
        earlier: &Results,
        mut later: Results,
        question: &Question<'_>,
    ) -> Judged {
        let empty = |results: &Results| Results {
            build: results.build.clone(),
            selection: results.selection.clone(),
            ..Results::default()
        };
        let (mut before, mut after) = (empty(earlier), empty(&later));
        let mut differing = Vec::new();
        let mut remarked = 0;
        for (name, mut pair) in std::mem::take(&mut self.compared) {
            (pair.before.name, pair.after.name) = (name.clone(), name.clone());
            if question.status(&pair.before, &pair.after).is_some() {
                self.remarks.remove(&name);
                differing.push(pair.after.clone());
            } else {
                if pair.varies() && !self.remarks.contains_key(&name) {
                    self.remark(&name, Status::Varies);
                }
                remarked += usize::from(self.remarks.contains_key(&name));
                // A difference that is too small to count must not show in the totals either.
                pair = Pair::unchanged(&pair.after);
            }
            before.scenarios.push(pair.before);
            after.scenarios.push(pair.after.without_sites());
        }
        // A test that fails after the change is reported as a failure, even if the test as it was
        // before the change passed on both versions of the code.
        for failed in later.scenarios.iter().filter(|test| test.error.is_some()) {
            let is_it = |test: &ScenarioResult| test.name == failed.name;
            let was_compared = after.scenarios.extract_if(.., |test| is_it(test)).count() > 0;
            remarked -= usize::from(self.remarks.remove(&failed.name).is_some() && was_compared);
            differing.retain(|test| !is_it(test));
            after.scenarios.push(failed.clone());
        }

        let mut comparison = compare_runs(&before, &after, question.policy, question.against);
        comparison.unchanged -= remarked;
        comparison.extend(self.remarks.into_values());
        later.replace(differing);
        Judged {
            results: later,
            comparison,
        }
    }
}

impl Pair {
    pub(crate) fn unchanged(test: &ScenarioResult) -> Pair {
        let figures = ScenarioResult {
            unstable: None,
            ..test.without_sites()
        };
        Pair {
            before: figures.clone(),
            after: figures,
        }
    }
}

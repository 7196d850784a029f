//! The results of every process in a run except the profiled program, such as its children. They
//! take a bounded amount of memory, however many processes there are.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use boxscore_format::results::{Figures, Program, ScenarioResult, Shape};
use boxscore_format::text::number;

/// The most processes that are reported one by one. The rest are added up into one result.
const MOST: usize = 100;

#[derive(Clone, Default)]
pub(super) struct Others {
    /// The results that are reported one by one, each with its process's `serial` (its start
    /// order).
    kept: Vec<(u64, ScenarioResult)>,
    rest: Figures,
    rest_count: u64,
    rest_lacks: BTreeSet<String>,
}

impl Others {
    pub(super) fn add(&mut self, serial: u64, scenario: ScenarioResult) {
        let is_whole = scenario.program().is_none_or(|it| it.lacks.is_empty());
        if scenario.per_call.allocs == 0.0 && is_whole {
            return;
        }
        self.kept.push((serial, scenario));
        if self.kept.len() <= MOST {
            return;
        }
        self.kept
            .sort_by_cached_key(|(_, scenario)| Reverse(scenario.weight()));
        if let Some((_, least)) = self.kept.pop() {
            let peak_bytes = self.rest.peak_bytes.max(least.per_call.peak_bytes);
            self.rest = Figures {
                peak_bytes,
                ..self.rest.zip(least.per_call, |sum, figure| sum + figure)
            };
            self.rest_count += 1;
            if let Shape::Program(program) = least.shape {
                self.rest_lacks.extend(program.lacks);
            }
        }
    }

    /// The results of single processes, in the order that they began, and then the sum of the rest.
    pub(super) fn into_scenarios(mut self) -> Vec<ScenarioResult> {
        self.kept.sort_by_key(|(serial, _)| *serial);
        let mut scenarios = Vec::from_iter(self.kept.into_iter().map(|(_, scenario)| scenario));
        if self.rest_count > 0 {
            let count = number(self.rest_count as f64);
            scenarios.push(ScenarioResult {
                name: "other processes".into(),
                hint: Some(format!("\"other processes\" adds up the {count} that allocated least, without their lines. Its peak is the highest of theirs.")),
                shape: Shape::Program(Program {
                    lacks: Vec::from_iter(self.rest_lacks),
                    ended: None,
                }),
                ..ScenarioResult::of_one_call(self.rest)
            });
        }
        scenarios
    }
}

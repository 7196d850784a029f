//! What several parts of the page need to know about a scenario, worked out once.

use std::collections::HashMap;

use boxscore_format::group::{Group, Totals};
use boxscore_format::results::{Results, ScenarioResult};
use maud::Markup;
use rayon::prelude::*;

use super::measures::CpuTime;
use super::scenario;
use crate::gate::Change;
use crate::review::Review;

pub(super) struct Entry<'a> {
    /// The entry's index in the page's list of scenarios.
    pub(super) number: u32,
    pub(super) scenario: &'a ScenarioResult,
    /// The fraction of the whole run's CPU time that this scenario used.
    pub(super) part_of_time: f64,
    pub(super) change: Option<&'a Change>,
    /// The causes of the scenario's change in words, most harmful first.
    pub(super) causes: &'a [String],
    /// The scenario's allocation sites grouped by source line, most allocations first.
    pub(super) lines: Vec<Group<'a>>,
    /// The HTML above the scenario's table of sites.
    pub(super) overview: Markup,
}

impl<'a> Entry<'a> {
    /// An entry for each scenario. Those that changed come first, worst first.
    pub(super) fn all(results: &'a Results, review: Option<&'a Review>) -> Vec<Entry<'a>> {
        let changes = review.map_or(&[][..], |review| &review.comparison.changes);
        let ranks: HashMap<_, _> = changes.iter().map(|one| &one.name).zip(0..).collect();
        let rank = |scenario: &ScenarioResult| ranks.get(&scenario.name).copied();
        let rows = review.map_or(&[][..], |review| &review.rows);

        let mut scenarios = Vec::from_iter(&results.scenarios);
        scenarios.sort_by_key(|scenario| rank(scenario).unwrap_or(usize::MAX));
        let time = CpuTime::of(results.finished());
        let entry = |(number, scenario): (usize, &'a ScenarioResult)| {
            let change = rank(scenario).map(|rank| &changes[rank]);
            let rows = rank(scenario).map_or(&[][..], |rank| &rows[rank]);
            Entry {
                number: number as u32,
                scenario,
                part_of_time: time.map_or(0.0, |time| time.part_of(scenario)),
                change,
                causes: rows,
                lines: scenario.lines(),
                overview: scenario::overview(results, scenario, change, rows),
            }
        };
        scenarios.into_par_iter().enumerate().map(entry).collect()
    }

    /// The scenario's total figures, which are known even if its sites were not recorded.
    pub(super) fn totals(&self) -> Totals {
        Totals {
            spare_bytes: Totals::of(self.scenario.own_sites()).spare_bytes,
            time_share: self.scenario.time_share.unwrap_or(0.0) * self.part_of_time,
            ..self.scenario.per_call.into()
        }
    }

    /// The type allocated by the line with the most allocations. `None` if there are no sites.
    pub(super) fn top_type(&self) -> Option<String> {
        self.lines.first().map(|line| line.origin().label())
    }
}

//! The charts that compare the built-in catalogue's scenarios with each other.

use boxscore_format::results::{Metric, Reference, Results, ScenarioResult};
use boxscore_reports::charts::{self, Bar, Chart, Label, bars};

use crate::EXPERIMENTS;
use crate::boxing::SHARES;

pub(super) const OPERATIONS: [&str; 4] = [
    "list-contains",
    "list-index-of",
    "list-remove",
    "dict-contains-key",
];
pub(super) const COMPARERS: [&str; 5] = ["mono", "default", "dyn-any", "boxed", "non-generic"];
/// A description of each of the `COMPARERS`, in the same order.
pub(super) const MEANINGS: [&str; 5] = [
    "A comparer that is compiled for this enum",
    "A comparer that is picked at run time, and called through a pointer",
    "A comparer that borrows its operands as `&dyn Any`",
    "A comparer that moves its operands into `Box<dyn Any>`",
    "A collection that stores every item in a box",
];
pub(super) const POSITIONS: [&str; 3] = ["first", "last", "miss"];

const THIRD_PART: Label = |name| name.split('/').nth(2).unwrap_or(name);

pub(super) fn family<'a>(results: &'a Results, prefix: &str) -> Vec<&'a ScenarioResult> {
    results
        .finished()
        .filter(|scenario| scenario.name.starts_with(prefix))
        .collect()
}

pub(super) fn find<'a>(results: &'a Results, name: &str) -> Option<&'a ScenarioResult> {
    results.finished().find(|scenario| scenario.name == name)
}

/// What the same case allocates in .NET or Kotlin, if that was measured.
pub(super) fn reference(scenario: &ScenarioResult) -> Option<&Reference> {
    scenario.lesson.as_ref()?.reference.as_ref()
}

/// Every chart of the catalogue's results.
pub fn all(results: &Results) -> Vec<Chart> {
    let mut all = experiment(results, "enum/");
    all.extend(chosen_experiments(results).flat_map(|(_, charts)| charts));
    all.extend(enums(results));
    all.extend(memory(results));
    all.extend(boxing(results));
    all.extend(charts::of_scenarios(results));
    all
}

/// Whether the run's experiments are exactly `EXPERIMENTS`, and not ones that the user chose.
fn has_usual_experiments(results: &Results) -> bool {
    let names = results.experiments.iter().map(|one| &one.scenario);
    names.eq(EXPERIMENTS)
}

/// Each experiment of the user's choice, with its charts.
pub(super) fn chosen_experiments(results: &Results) -> impl Iterator<Item = (&str, Vec<Chart>)> {
    let is_chosen = !has_usual_experiments(results);
    let chosen = results.experiments.iter().filter(move |_| is_chosen);
    chosen.map(|one| (&*one.scenario, charts::experiment(&[one], |name| name)))
}

/// Charts of the experiments whose names start with `prefix`. Only `EXPERIMENTS` are compared.
pub(super) fn experiment(results: &Results, prefix: &str) -> Vec<Chart> {
    let is_usual = has_usual_experiments(results);
    let all = results.experiments.iter();
    let family = all.filter(|one| is_usual && one.scenario.starts_with(prefix));
    charts::experiment(&Vec::from_iter(family), THIRD_PART)
}

pub(super) fn enums(results: &Results) -> Vec<Chart> {
    let bar = |operation, comparer: &'static str| {
        let scenario = find(results, &format!("enum/{operation}/{comparer}/last"))?;
        Some(Bar {
            name: comparer,
            value: scenario.per_call.allocs,
            reference: reference(scenario).map(|real| real.objects as f64),
        })
    };
    let groups = OPERATIONS.map(|operation| {
        let bars = COMPARERS.map(|comparer| bar(operation, comparer));
        (operation, Vec::from_iter(bars.into_iter().flatten()))
    });
    let series = charts::series(results);
    let lengths = |comparer| series.get(&*format!("enum/list-length/{comparer}"));
    let lengths = Vec::from_iter(COMPARERS.into_iter().filter_map(lengths));
    let title = "Finding the last of three items";
    let last = bars(title, "allocations per call", ".NET", &groups);
    vec![last, charts::growth(&lengths, THIRD_PART)]
}

pub(super) fn memory(results: &Results) -> Vec<Chart> {
    let policies = charts::timelines(&family(results, "memory/points/"), THIRD_PART);
    let collections = experiment(results, "memory/").into_iter().next();
    policies.into_iter().chain(collections).collect()
}

/// Charts of a list's bytes and allocations, inline and boxed, by the share of large variants.
pub(super) fn boxing(results: &Results) -> Vec<Chart> {
    let chart = |title, unit, metric| {
        let point = |form, share: u32| {
            let scenario = find(results, &format!("boxing/{form}/{share}-percent-large"))?;
            Some((f64::from(share), scenario.figure(metric)))
        };
        let line = |form| {
            let points: Option<_> = SHARES.iter().map(|&share| point(form, share)).collect();
            Some((String::from(form), points?))
        };
        let axes = ["percent of values that have the large variant", unit];
        let lines = [line("inline")?, line("boxed")?];
        Some(charts::lines(title, axes, lines))
    };
    let title = "Boxing pays until the lines cross";
    let bytes = chart(title, "bytes for 100 values", Metric::Bytes);
    let allocs = chart("Each box is one allocation", "allocations", Metric::Allocs);
    bytes.into_iter().chain(allocs).collect()
}

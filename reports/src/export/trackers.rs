//! JSON for services that chart benchmarks over time.

use boxscore::results::text::range;
use boxscore::results::{Metric, Results};
use serde_json::{Map, Value, json};

use super::finished;

/// The Bencher Metric Format, for `bencher run --adapter json`.
pub fn bencher(results: &Results) -> String {
    let benchmarks = finished(results).map(|scenario| {
        let measures = Metric::ALL.map(|metric| {
            let (value, range) = (scenario.per_call.get(metric), scenario.range(metric));
            let measure = match range.low < range.high {
                true => json!({"value": value, "lower_value": range.low, "upper_value": range.high}),
                false => json!({"value": value}),
            };
            (metric.key().to_owned(), measure)
        });
        (scenario.name.clone(), Value::Object(Map::from_iter(measures)))
    });
    format!("{:#}\n", Value::Object(benchmarks.collect()))
}

/// For github-action-benchmark, with `tool: customSmallerIsBetter`.
pub fn github_benchmark(results: &Results) -> String {
    let entries = finished(results).flat_map(|scenario| {
        Metric::ALL.map(|metric| {
            let name = format!("{} ({})", scenario.name, metric.key());
            let mut entry = json!({"name": name, "unit": metric.unit(), "value": scenario.per_call.get(metric)});
            if let Some(varies) = Some(scenario.range(metric)).filter(|range| range.low < range.high) {
                entry["range"] = range(varies).into();
            }
            entry
        })
    });
    format!("{:#}\n", Value::Array(entries.collect()))
}

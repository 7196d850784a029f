//! JSON for services that chart benchmarks over time.

use boxscore_format::results::{Metric, Results};
use boxscore_format::text::range;
use serde_json::{Map, Value, json};

/// Version 1 of the Bencher Metric Format, for `bencher run --adapter json_v1`.
pub fn bencher(results: &Results) -> String {
    let mut benchmarks = Map::new();
    for scenario in results.finished() {
        let mut measures = Map::new();
        for metric in Metric::STEADY {
            let mut measure = json!({"value": scenario.figure(metric)});
            let range = scenario.range(metric);
            if range.varies() {
                measure["lower_value"] = range.low.into();
                measure["upper_value"] = range.high.into();
            }
            measures.insert(metric.key().into(), measure);
        }
        benchmarks.insert(scenario.name.clone(), json!([{"measures": measures}]));
    }
    format!("{:#}\n", Value::Object(benchmarks))
}

/// For github-action-benchmark, with `tool: customSmallerIsBetter`.
pub fn github_benchmark(results: &Results) -> String {
    let mut entries = Vec::new();
    for scenario in results.finished() {
        for metric in Metric::STEADY {
            let name = format!("{} ({})", scenario.name, metric.key());
            let mut entry =
                json!({"name": name, "unit": metric.unit(), "value": scenario.figure(metric)});
            if scenario.range(metric).varies() {
                entry["range"] = range(scenario.range(metric)).into();
            }
            entries.push(entry);
        }
    }
    format!("{:#}\n", Value::Array(entries))
}

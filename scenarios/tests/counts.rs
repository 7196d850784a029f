//! The catalogue's counts, against the real runtimes'.

use std::collections::HashMap;

use boxscore::{Suite, measure};
use boxscore_format::results::ScenarioResult;
use boxscore_scenarios::model::{managed_size, modelled_collections};
use boxscore_scenarios::{explain, reference, scenarios};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn counts() -> HashMap<String, u64> {
    let steady = |scenario: &mut boxscore::Scenario| {
        scenario.run(|call| call());
        scenario.run(|call| measure(call)).1.allocs
    };
    Suite::of(scenarios)
        .scenarios()
        .iter_mut()
        .map(|scenario| (scenario.name().into(), steady(scenario)))
        .collect()
}

#[test]
fn every_enum_row_has_the_object_count_of_dotnet() {
    let counts = counts();
    let rows: Vec<_> = reference::cases()
        .filter(|(case, _)| case.starts_with("enum/"))
        .collect();
    assert_eq!(rows.len(), 48);
    rows.iter()
        .for_each(|(case, reference)| assert_eq!(counts[*case], reference.objects, "{case}"));
}

#[test]
fn only_native_async_differs_from_its_runtime() {
    let counts = counts();
    let mut results: Vec<_> = counts
        .keys()
        .map(|name| ScenarioResult {
            name: name.clone(),
            ..Default::default()
        })
        .collect();
    explain(&mut results);
    for ScenarioResult { name, lesson, .. } in results {
        let lesson = lesson.unwrap();
        assert!(
            lesson.code.contains("fn ") && lesson.code.trim_end().ends_with('}'),
            "{name}"
        );
        if let Some(reference) = lesson.reference {
            assert_eq!(
                counts[&name] != reference.objects,
                name.starts_with("coroutine/async/"),
                "{name}"
            );
        }
    }
}

#[test]
fn the_headline_counts() {
    for (name, count) in counts() {
        let expected = match name.split('/').collect::<Vec<_>>()[..] {
            ["closure", _, "idiomatic"]
            | ["closure", "noncapturing", _]
            | ["enum", _, "dyn-any", _] => 0,
            ["coroutine", "async" | "direct", _] | ["memory", "contains", "plain"] => 0,
            ["closure", "capture_this", "invoked"] | ["coroutine", "state-machine", _] => 1,
            ["closure", "capture_local", "invoked"] => 2,
            ["enum", "list-length", "boxed", length] => 2 * length.parse::<u64>().unwrap(),
            _ => continue,
        };
        assert_eq!(count, expected, "{name}");
    }
}

#[test]
fn the_model_is_within_one_percent_of_real_collection_counts() {
    let counts = counts();
    let rows: Vec<_> = include_str!("../reference/collections.csv")
        .lines()
        .skip(1)
        .collect();
    assert_eq!(rows.len(), 8);
    for row in rows {
        let cells: Vec<_> = row.split(',').collect();
        let [nursery, calls, _, real] =
            [2, 3, 4, 5].map(|index| cells[index].parse::<u64>().unwrap());
        let objects = calls * counts[&format!("enum/list-contains/{}/first", cells[1])];
        let modelled = modelled_collections(objects * managed_size(4), nursery);
        assert!(modelled.abs_diff(real) * 100 <= real, "{row}: {modelled}");
    }
}

//! Made-up results.

use boxscore::results::{Build, FORMAT, Figures, Results, ScenarioResult};
use boxscore::{Frame, Kind, Origin, Site};

/// A scenario with one site, whose name, type, file and function are all `name`.
pub fn scenario(name: &str, allocs: f64) -> ScenarioResult {
    let text = || Some(name.to_owned());
    let origin = Origin {
        file: text(),
        line: Some(7),
        function: text(),
        kind: Kind::Vec,
        type_name: text(),
        ..Origin::default()
    };
    ScenarioResult {
        name: name.into(),
        calls: 10,
        per_call: Figures { allocs, bytes: allocs * 8.0, ..Figures::default() },
        sites: vec![Site { origin, allocs, bytes: allocs * 8.0, stack: vec![0, 1], ..Site::default() }],
        frames: [name, "main"].map(|function| Frame { function: function.into(), file: text(), line: Some(7) }).into(),
        ..ScenarioResult::default()
    }
}

pub fn results(scenarios: impl IntoIterator<Item = ScenarioResult>) -> Results {
    let build = Build { target: "thumbv8m.main-none-eabi".into(), ..Build::default() };
    Results { format: FORMAT, build, scenarios: Vec::from_iter(scenarios), ..Results::default() }
}

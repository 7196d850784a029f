//! Made-up results.

use boxscore_format::results::{Build, FORMAT, Figures, Repeats, Results, ScenarioResult};
use boxscore_format::{Frame, Kind, Site};

/// A scenario with one site, whose name, type, file and function are all `name`.
pub fn scenario(name: &str, allocs: f64) -> ScenarioResult {
    let text = || Some(name.to_owned());
    let mut site = Site::default();
    site.origin.file = text();
    site.origin.line = Some(7);
    site.origin.function = text();
    site.origin.kind = Kind::Vec;
    site.origin.type_name = text();
    site.allocs = allocs;
    site.bytes = allocs * 8.0;
    site.stack = vec![0, 1];
    ScenarioResult {
        name: name.into(),
        calls: 10,
        shape: Repeats::default().into(),
        per_call: Figures {
            allocs,
            bytes: allocs * 8.0,
            ..Figures::default()
        },
        sites: vec![site],
        frames: [name, "main"]
            .map(|function| Frame::new(function.into(), text(), Some(7)))
            .into(),
        ..ScenarioResult::default()
    }
}

pub fn results(scenarios: impl IntoIterator<Item = ScenarioResult>) -> Results {
    let build = Build {
        target: "thumbv8m.main-none-eabi".into(),
        ..Build::default()
    };
    Results {
        format: FORMAT,
        build,
        scenarios: Vec::from_iter(scenarios),
        ..Results::default()
    }
}

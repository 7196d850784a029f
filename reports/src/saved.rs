//! Reads `results.json`, and joins the shards of a run.

use std::collections::BTreeSet;

use boxscore_format::results::{
    FORMAT, LONGEST_NAME, Metric, Results, ScenarioResult, Selection, check_unique,
};
use serde::Deserialize;

use crate::error::{Error, brief};

/// The largest `results.json` that is read.
pub const MOST_BYTES: u64 = 512 << 20;
const MOST_NESTING: usize = 32;
const MOST_FRAMES: usize = 20_000;

/// Parses and checks saved results.
pub fn parse(json: &[u8]) -> Result<Results, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }

    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    if nests_too_deeply(json) {
        return Err(Error::Results(format!(
            "it nests more than {MOST_NESTING} levels deep"
        )));
    }
    // This pass allocates nothing, so a cut or newer file is refused before it takes any memory.
    match serde_json::from_slice::<Version>(json)
        .map_err(invalid)?
        .format
    {
        0 => return Err(Error::Results("there is no format 0".into())),
        found if found > FORMAT.into() => {
            return Err(Error::NewerFormat {
                found,
                known: FORMAT,
            });
        }
        _ => {}
    }
    let results: Results = serde_json::from_slice(json).map_err(invalid)?;
    check_names(&results.scenarios).map_err(Error::Results)?;
    for scenario in &results.scenarios {
        if let Some(flaw) = flaw(scenario) {
            return Err(Error::Results(brief(format_args!(
                "{flaw}, in scenario {:?}",
                scenario.name
            ))));
        }
    }
    Ok(results)
}

fn invalid(error: serde_json::Error) -> Error {
    if error.is_eof() {
        return Error::Results("it is empty or cut short".into());
    }
    Error::Results(format!(
        "it does not hold boxscore results: {}",
        brief(error)
    ))
}

fn nests_too_deeply(json: &[u8]) -> bool {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) if depth == MOST_NESTING => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

fn flaw(scenario: &ScenarioResult) -> Option<String> {
    const BAD_FIGURE: &str = "a figure is negative or beyond 64 bits";

    let is_bad = |figure: f64| !(0.0..=u64::MAX as f64).contains(&figure);
    if Metric::ALL
        .into_iter()
        .any(|metric| is_bad(scenario.figure(metric)))
    {
        return Some(BAD_FIGURE.into());
    }
    for site in scenario.sites.iter().chain(scenario.first_sites()) {
        if is_bad(site.allocs) || is_bad(site.bytes) {
            return Some(BAD_FIGURE.into());
        }
        let is_unlisted = |&index: &u32| index as usize >= scenario.frames.len();
        if site.stack.len() > MOST_FRAMES || site.stack.iter().any(is_unlisted) {
            return Some(format!(
                "a stack has a frame that is not listed, or more than {MOST_FRAMES} frames"
            ));
        }
    }
    let mut longest = scenario.name.len();
    for frame in &scenario.frames {
        longest = longest.max(frame.function.len());
        longest = longest.max(frame.file.as_ref().map_or(0, String::len));
    }
    (longest > LONGEST_NAME).then(|| format!("a name is longer than {LONGEST_NAME} bytes"))
}

/// Fails if two scenarios have one name.
pub fn check_names(scenarios: &[ScenarioResult]) -> Result<(), String> {
    check_unique(scenarios.iter().map(|scenario| scenario.name.as_str()))
}

/// Joins the results of every shard of one run. A whole run passes through as it is.
pub fn merge(parts: Vec<Results>) -> Result<Results, Error> {
    let fail = |why: String| Err(Error::Merge(why));
    let mut parts = parts.into_iter();
    let Some(mut whole) = parts.next() else {
        return fail("there are no results to merge".into());
    };
    let first = whole.selection.shard.take();
    let mut seen = BTreeSet::from_iter(first.map(|shard| shard.index));
    for part in parts {
        let Some(shard) = part
            .selection
            .shard
            .filter(|shard| first.is_some_and(|first| first.count == shard.count))
        else {
            return fail(
                "these results are not shards of one run. Make each with `--shard I/N`, for one N"
                    .into(),
            );
        };
        if part.build != whole.build
            || (Selection {
                shard: None,
                ..part.selection
            }) != whole.selection
        {
            return fail(format!(
                "shard {} has another target, toolchain, profile, features or filter. Run all shards alike",
                shard.index
            ));
        }
        if !seen.insert(shard.index) {
            return fail(format!(
                "shard {}/{} was given twice. Give each once",
                shard.index, shard.count
            ));
        }
        whole.scenarios.extend(part.scenarios);
        whole.experiments.extend(part.experiments);
        for (file, lines) in part.sources {
            whole.sources.entry(file).or_default().extend(lines);
        }
    }
    if let Some(count) = first.map(|shard| shard.count) {
        if let Some(missing) = (1..=count).find(|index| !seen.contains(index)) {
            return fail(format!(
                "shard {missing}/{count} is missing. Give the results.json of all {count} shards"
            ));
        }
        whole.scenarios.sort_by(|a, b| a.name.cmp(&b.name));
    }
    check_names(&whole.scenarios).map_err(Error::Merge)?;
    Ok(whole)
}

//! Reads `results.json`, and joins the shards of a run.

use std::collections::BTreeSet;
use std::fmt::Display;

use boxscore_format::results::{
    FORMAT, LONGEST_NAME, Metric, Results, ScenarioResult, Shard, check_unique,
};
use serde::Deserialize;

use crate::error::{Error, brief, check_format};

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
        return Err(invalid(format!(
            "it nests more than {MOST_NESTING} levels deep"
        )));
    }
    // Reading only the version allocates nothing, so a truncated or newer file is refused before
    // any memory is spent on its contents.
    let Version { format } = serde_json::from_slice(json).map_err(unparsed)?;
    if format == 0 {
        return Err(invalid("there is no format 0"));
    }
    check_format(format, FORMAT)?;
    let results: Results = serde_json::from_slice(json).map_err(unparsed)?;
    check_names(&results.scenarios).map_err(invalid)?;
    for scenario in &results.scenarios {
        if let Some(flaw) = flaw(scenario) {
            return Err(invalid(format!("{flaw}, in scenario {:?}", scenario.name)));
        }
    }
    Ok(results)
}

fn invalid(cause: impl Display) -> Error {
    let cause = brief(cause);
    Error(format!("{cause}. Make it again with `cargo boxscore run`"))
}

fn unparsed(error: serde_json::Error) -> Error {
    if error.is_eof() {
        return invalid("it is empty or cut short");
    }
    invalid(format!("it does not hold boxscore results: {error}"))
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
    let sites = || scenario.sites.iter().chain(scenario.first_sites());
    let of_sites = sites().flat_map(|site| [site.allocs, site.bytes]);
    let mut figures = of_sites.chain(Metric::ALL.map(|metric| scenario.figure(metric)));
    if figures.any(|figure| !(0.0..=u64::MAX as f64).contains(&figure)) {
        return Some("a figure is negative or beyond 64 bits".into());
    }
    let is_unlisted = |&index: &u32| index as usize >= scenario.frames.len();
    if sites().any(|site| site.stack.len() > MOST_FRAMES || site.stack.iter().any(is_unlisted)) {
        return Some(format!(
            "a stack has a frame that is not listed, or more than {MOST_FRAMES} frames"
        ));
    }
    let frames = scenario.frames.iter();
    let names = frames.flat_map(|frame| frame.file.iter().chain([&frame.function]));
    let longest = names.chain([&scenario.name]).map(String::len).max()?;
    (longest > LONGEST_NAME).then(|| format!("a name is longer than {LONGEST_NAME} bytes"))
}

/// Fails if two scenarios have the same name.
pub fn check_names(scenarios: &[ScenarioResult]) -> Result<(), String> {
    check_unique(scenarios.iter().map(|scenario| scenario.name.as_str()))
}

/// Joins the results of a run that was split with `--shard`, or returns an unsplit run as it is.
/// Fails unless `parts` has each shard exactly once, all shards have the same build settings and
/// filter, and no scenario's name is repeated.
pub fn merge(parts: Vec<Results>) -> Result<Results, Error> {
    const NOT_SHARDS: &str =
        "these results are not shards of one run. Make each with `--shard I/N`, for one N";

    let fail = |why: String| Err(Error(why));
    let mut parts = parts.into_iter();
    let Some(mut whole) = parts.next() else {
        return fail("there are no results to merge".into());
    };
    let first = whole.selection.shard.take();
    let mut seen = BTreeSet::from_iter(first.map(|shard| shard.index));
    for mut part in parts {
        let shard = part.selection.shard.take();
        let is_of_run = |shard: &Shard| first.is_some_and(|first| first.count == shard.count);
        let Some(Shard { index, count }) = shard.filter(is_of_run) else {
            return fail(NOT_SHARDS.into());
        };
        if part.build != whole.build || part.selection != whole.selection {
            return fail(format!(
                "shard {index} has another target, toolchain, profile, features or filter. Run all shards alike"
            ));
        }
        if !seen.insert(index) {
            return fail(format!(
                "shard {index}/{count} was given twice. Give each once"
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
    check_names(&whole.scenarios).map_err(Error)?;
    Ok(whole)
}

//! Reads and writes results, baselines and tolerances.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore_format::results::Results;
use boxscore_host::files::{cannot_use, read, replace};
use boxscore_reports::gate::{Baseline, Policy};
use boxscore_reports::saved;

/// A file that `compare` can read.
pub enum Saved {
    Results(Box<Results>),
    Baseline(Baseline),
}

/// Reads results or a baseline. Results are JSON, and no baseline can start with a brace.
pub fn read_saved(path: &Path) -> Result<Saved> {
    let bytes = read(path, "file", saved::MOST_BYTES)?;
    let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    if start.trim_ascii_start().starts_with(b"{") {
        let results = saved::parse(&bytes).with_context(|| cannot_use("results", path))?;
        return Ok(Saved::Results(Box::new(results)));
    }
    ensure!(
        bytes.len() as u64 <= Baseline::MOST_BYTES,
        "{}: it is too large. Check that it is the right file",
        cannot_use("baseline", path)
    );
    parse_text(path, "baseline", &bytes, Baseline::parse).map(Saved::Baseline)
}

pub fn read_results(path: &Path) -> Result<Results> {
    let bytes = read(path, "results", saved::MOST_BYTES)?;
    saved::parse(&bytes).with_context(|| cannot_use("results", path))
}

/// Reads the results of all the shards of a run, and joins them.
pub fn read_shards(paths: &[PathBuf]) -> Result<Results> {
    let shards: Result<_> = paths.iter().map(|path| read_results(path)).collect();
    Ok(saved::merge(shards?)?)
}

pub fn read_baseline(path: &Path) -> Result<Baseline> {
    let bytes = read(path, "baseline", Baseline::MOST_BYTES)?;
    parse_text(path, "baseline", &bytes, Baseline::parse)
}

pub fn read_policy(path: &Path) -> Result<Policy> {
    let bytes = read(path, "tolerances", Policy::MOST_BYTES)?;
    parse_text(path, "tolerances", &bytes, Policy::parse)
}

type Parse<T> = fn(&str) -> Result<T, boxscore_reports::Error>;

/// Parses the `bytes` of the file at `path`. `what` names the kind of file, for messages.
fn parse_text<T>(path: &Path, what: &str, bytes: &[u8], parse: Parse<T>) -> Result<T> {
    let text = str::from_utf8(bytes).context("it is not UTF-8 text. Save it as UTF-8");
    let parsed = text.and_then(|text| Ok(parse(text)?));
    parsed.with_context(|| cannot_use(what, path))
}

/// Writes results within the size limit of [`read_results`]. If they are too large, they lose their
/// stacks, and if they are still too large, this fails.
pub fn write_results(path: &Path, results: &Results) -> Result<()> {
    write_results_within(path, results, saved::MOST_BYTES)
}

fn write_results_within(path: &Path, results: &Results, most_bytes: u64) -> Result<()> {
    // The JSON goes straight to the file, since a copy in memory could double what boxscore holds.
    let write = |file: &File, results: &Results| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        serde_json::to_writer(&mut out, results)?;
        anyhow::Ok(out.stream_position()? <= most_bytes)
    };
    replace(path, |mut file| {
        if write(file, results)? {
            return Ok(());
        }
        let mut folded = results.clone();
        for scenario in &mut folded.scenarios {
            scenario.fold_stacks();
        }
        file.set_len(0)?;
        file.rewind()?;
        ensure!(
            write(file, &folded)?,
            "the results are larger than the limit of {} MiB. Run fewer scenarios at once",
            most_bytes >> 20
        );
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use boxscore_format::Site;
    use boxscore_format::results::{FORMAT, Figures, ScenarioResult};

    use super::*;

    #[test]
    fn results_that_would_be_refused_keep_their_lines_and_lose_their_stacks() {
        let site = |number: u32| {
            let mut site = Site::<f64>::default();
            site.origin.line = Some(number % 2 + 1);
            site.allocs = 1.0;
            site
        };
        let scenario = ScenarioResult {
            name: "app".into(),
            sites: (0..1000).map(site).collect(),
            ..ScenarioResult::of_one_call(Figures::default())
        };
        let results = Results {
            format: FORMAT,
            scenarios: vec![scenario],
            ..Results::default()
        };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.json");
        write_results_within(&path, &results, 5000).unwrap();
        let sites = read_results(&path).unwrap().scenarios.remove(0).sites;
        assert_eq!(
            Vec::from_iter(sites.iter().map(|site| site.allocs)),
            [500.0; 2]
        );
        assert!(write_results_within(&path, &results, 50).is_err());
    }
}

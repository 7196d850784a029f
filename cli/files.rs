//! Reads files within a limit, and writes them whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore_format::results::{Results, ScenarioResult};
use boxscore_reports::gate::Baseline;
use boxscore_reports::saved;

/// `what` names the kind of file, for messages.
pub fn read(path: &Path, what: &str, most_bytes: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        let size = file.metadata()?.len();
        if size <= most_bytes {
            bytes.try_reserve_exact(size as usize)?;
            // A pipe or a device has no size to check first.
            file.take(most_bytes + 1).read_to_end(&mut bytes)?;
        }
        ensure!(
            size.max(bytes.len() as u64) <= most_bytes,
            "it is larger than the limit of {} MiB. Check that it is the right file",
            most_bytes >> 20
        );
        Ok(bytes)
    };
    read().with_context(|| cannot_use(what, path))
}

/// Maps a program, a library or their debug information, for the rest of this process.
#[allow(unsafe_code)]
pub fn map_program(file: &File) -> std::io::Result<&'static [u8]> {
    // SAFETY: linkers and installers replace such a file, and never write into it. Someone who
    // does can end this command with `SIGBUS`, and every file that it writes stays whole.
    unsafe { boxscore_runtime::os::files::map_for_reading(file) }
}

pub fn parse_text<T>(
    path: &Path,
    what: &str,
    most_bytes: u64,
    parse: fn(&str) -> Result<T, boxscore_reports::Error>,
) -> Result<T> {
    parse_bytes(read(path, what, most_bytes)?, parse).with_context(|| cannot_use(what, path))
}

fn parse_bytes<T>(
    bytes: Vec<u8>,
    parse: fn(&str) -> Result<T, boxscore_reports::Error>,
) -> Result<T> {
    let text = String::from_utf8(bytes).context("it is not UTF-8 text. Save it as UTF-8")?;
    Ok(parse(&text)?)
}

pub fn read_results(path: &Path) -> Result<Results> {
    saved::parse(&read(path, "results", saved::MOST_BYTES)?)
        .with_context(|| cannot_use("results", path))
}

pub fn read_baseline(path: &Path) -> Result<Baseline> {
    parse_text(path, "baseline", Baseline::MOST_BYTES, Baseline::parse)
}

/// What `compare` takes.
pub enum Saved {
    Results(Box<Results>),
    Baseline(Baseline),
}

/// Results are JSON, and no baseline can start with a brace.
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
    parse_bytes(bytes, Baseline::parse)
        .map(Saved::Baseline)
        .with_context(|| cannot_use("baseline", path))
}

fn cannot_use(what: &str, path: &Path) -> String {
    format!("cannot use the {what} {}", path.display())
}

/// Keeps other runs of this program from changing `path`, for as long as the result lives.
pub fn lock(path: &Path) -> Result<File> {
    let lock = || {
        let path = real_path(path)?;
        let folder = path.parent().context("it is not a file's path")?;
        fs::create_dir_all(folder)?;
        // The file itself is replaced, and a lock on it would go with it.
        let file = if cfg!(unix) {
            File::open(folder)?
        } else {
            File::create(std::env::temp_dir().join("boxscore.lock"))?
        };
        file.lock()?;
        anyhow::Ok(file)
    };
    lock().with_context(|| format!("cannot lock {}", path.display()))
}

/// A link keeps pointing at the file.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

/// The real folder that a file is in, and its name there.
pub fn folder_and_name(path: &Path) -> Result<(PathBuf, String)> {
    let path = real_path(path)?;
    let name = path.file_name().context("it is not a file's path")?;
    Ok((path.with_file_name(""), name.to_string_lossy().into()))
}

/// Writes a file that the user keeps. It survives a power cut too.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |mut file| {
        file.write_all(bytes.as_ref())?;
        Ok(file.sync_data()?)
    })
}

/// Writes a file that can be made again, without waiting for the disk.
pub fn write_output(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |mut file| Ok(file.write_all(bytes.as_ref())?))
}

/// Writes results that [`read_results`] will take. If they are too large, they lose their stacks.
pub fn write_results(path: &Path, results: &Results) -> Result<()> {
    write_results_within(path, results, saved::MOST_BYTES)
}

fn write_results_within(path: &Path, results: &Results, most_bytes: u64) -> Result<()> {
    // Piece by piece, since they may be as large as all else in memory.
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
        folded
            .scenarios
            .iter_mut()
            .for_each(ScenarioResult::fold_stacks);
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

/// Writes beside `path` and then renames, so that a kill leaves the old file whole.
fn replace(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let path = real_path(path)?;
        let folder = path.parent().context("it is not a file's path")?;
        fs::create_dir_all(folder)?;
        // `File::create_new` gives the usual permissions, where tempfile's own are private.
        let file = tempfile::Builder::new()
            .prefix(".boxscore")
            .make_in(folder, |path| File::create_new(path))?;

        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file())?;
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use boxscore_format::Site;
    use boxscore_format::results::{FORMAT, Figures};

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

//! Files as they were at other commits.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use boxscore_reports::review::FileVersions;

use boxscore_replica::git::{git, run};

/// Gives `take` each file in turn, or `None` where the commit lacks it. `files` are pairs of a
/// commit and a path, which is relative to `folder`.
pub fn read_each(
    folder: &Path,
    files: &[(&str, &str)],
    mut take: impl FnMut(Option<String>),
) -> Result<()> {
    let mut requests = tempfile::tempfile()?;
    for (commit, path) in files {
        writeln!(requests, "{commit}:./{path}")?;
    }
    requests.rewind()?;
    let mut child = git(folder)
        .args(["cat-file", "--batch=%(objectsize)"])
        .stdin(requests)
        .stderr(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run git. Is it installed?")?;

    let mut answers = BufReader::new(child.stdout.take().expect("it is piped"));
    for _ in files {
        let mut heading = String::new();
        answers.read_line(&mut heading)?;
        // For a missing file, the line has its name.
        let Ok(size) = heading.trim_end().parse() else {
            take(None);
            continue;
        };
        let mut bytes = vec![0; size];
        answers.read_exact(&mut bytes)?;
        answers.skip_until(b'\n')?;
        take(Some(String::from_utf8_lossy(&bytes).into()));
    }
    ensure!(child.wait()?.success(), "git could not read its objects");
    Ok(())
}

/// The Rust files and lock files in `folder` that differ from a commit to the working tree.
pub fn changed_sources(folder: &Path, from: &str) -> Result<Vec<FileVersions>> {
    let list = |words: &[&str]| {
        run(git(folder)
            .args(words)
            .args(["-z", "--", "*.rs", "Cargo.lock"]))
    };
    let tracked = list(&["diff-index", "--name-only", "--relative", from])?;
    let names = tracked + &list(&["ls-files", "--others", "--exclude-standard"])?;
    let mut paths = Vec::from_iter(names.split_terminator('\0'));
    // git's requests are one to a line.
    paths.retain(|path| !path.contains('\n'));

    let mut earlier = Vec::new();
    let wanted = Vec::from_iter(paths.iter().map(|&path| (from, path)));
    read_each(folder, &wanted, |text| {
        earlier.push(text.unwrap_or_default())
    })?;
    let versions = |(path, before): (&str, String)| FileVersions {
        path: path.into(),
        before,
        after: std::fs::read_to_string(folder.join(path)).unwrap_or_default(),
    };
    let mut files = Vec::from_iter(paths.into_iter().zip(earlier).map(versions));
    files.retain(|file| file.before != file.after);
    Ok(files)
}

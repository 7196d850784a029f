//! Reads boxscore's environment variables. If a test has started this program without them, then on
//! Linux they are read from an ancestor process.

use std::ffi::OsString;

pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).or_else(|| of_an_ancestor(name))
}

#[cfg(target_os = "linux")]
fn of_an_ancestor(name: &str) -> Option<OsString> {
    use std::os::unix::ffi::OsStrExt;

    let mut id = std::os::unix::process::parent_id();
    loop {
        let all = std::fs::read(format!("/proc/{id}/environ")).ok()?;
        let mut entries = all.split(|&byte| byte == 0);
        let value =
            entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        if let Some(value) = value {
            return Some(std::ffi::OsStr::from_bytes(value).into());
        }
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        id = parent.trim().parse().ok()?;
    }
}

#[cfg(not(target_os = "linux"))]
fn of_an_ancestor(_: &str) -> Option<OsString> {
    None
}

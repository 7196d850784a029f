//! Where `profile --exec` keeps the last profile of a command.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

#[test]
fn the_last_profile_is_in_a_private_cache_and_not_among_the_reports() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    let profile = || {
        let output = Command::new(env!("CARGO_BIN_EXE_cargo-boxscore"))
            .args("profile --exec sh --out out -- -c true".split(' '))
            .current_dir(folder.path())
            .env("XDG_CACHE_HOME", &cache)
            .output()
            .unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{text}");
        text
    };
    assert!(!profile().contains("the last profile"));
    assert!(profile().contains("the last profile"));

    let reports = folder.path().join("out").read_dir().unwrap();
    let mut names = Vec::from_iter(reports.map(|entry| entry.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["index.html", "results.json"]);
    let kept = cache.join("boxscore/profiles").metadata().unwrap();
    assert_eq!(kept.permissions().mode() & 0o777, 0o700);
}

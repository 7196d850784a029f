//! The gate on tests that fail, hang or cannot be recorded, and a check that is killed.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::judging::{AGAINST, Repository};
use crate::project::{Project, Ran};

const TROUBLE: &str = r#"#[test] fn fails() { panic!("on purpose") }
unsafe extern "C" { fn setrlimit(resource: i32, limits: &[u64; 2]) -> i32; }
macro_rules! levels {
    ($last:ident) => { fn $last() { drop(lib::word("a")) } };
    ($name:ident $next:ident $($rest:ident)*) => { fn $name() { $next(); $next() } levels!($next $($rest)*); };
}
levels!(a b c d e f g h i j k);
#[test] fn lowers_its_limit() { unsafe { setrlimit(7, &[0, 0]) }; a() }
#[test] fn passes() { lib::word("a"); }
"#;

#[test]
fn a_test_that_cannot_be_counted_is_named_and_the_rest_are_judged() {
    let repository = Repository::new();
    repository.0.write("tests/trouble.rs", TROUBLE);
    let said = [
        "trouble/fails",
        "on purpose",
        "2 failed, 1 new, 3 unchanged",
        "--skip",
    ];
    repository.run(AGAINST).expect(2, &said);
    repository
        .run("check --tests --skip trouble --against HEAD")
        .expect(0, &["3 unchanged"]);
}

const HANGS: &str = r#"#[test] fn hangs() {
    let child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    std::fs::write(std::env::var("NUMBERS").unwrap(), format!("{} {}", std::process::id(), child.id())).unwrap();
    (0..200_000).for_each(|n| println!("line {n}"));
    std::thread::sleep(std::time::Duration::from_secs(600));
}"#;

/// Waits for something that another process is about to do.
#[track_caller]
fn soon(has_happened: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !has_happened() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

#[test]
fn nothing_outlives_a_timeout_or_a_killed_check() {
    let repository = Repository::new();
    let project = &repository.0;
    project.write("tests/hangs.rs", HANGS).commit("hangs");
    let temporary = Project::empty();
    let numbers = project.path("out/numbers");
    let command = |words| {
        let mut command = repository.command(words);
        command
            .env("NUMBERS", &numbers)
            .env("TMPDIR", temporary.path(""));
        command
    };
    let all_has_gone = || {
        let is_running = |number| {
            std::fs::read(format!("/proc/{number}/cmdline")).is_ok_and(|line| !line.is_empty())
        };
        !project.read("out/numbers").split(' ').any(is_running)
            && temporary.path("").read_dir().unwrap().count() == 0
    };

    let ran = Ran::of(&mut command("run --test hangs --timeout 5"))
        .expect(2, &["ran for over 5 s", "| line 199999"]);
    assert!(ran.text.lines().count() < 100);
    soon(all_has_gone);

    std::fs::remove_file(&numbers).unwrap();
    let mut check = command("check --test hangs --against HEAD");
    let mut check = check.stderr(std::process::Stdio::null()).spawn().unwrap();
    soon(|| std::fs::read_to_string(&numbers).is_ok_and(|text| text.contains(' ')));
    check.kill().unwrap();
    check.wait().unwrap();
    soon(all_has_gone);
}

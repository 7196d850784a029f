//! Suites are chosen and started as `cargo bench` would.

use crate::project::{Project, Ran, boxes, manifest, suite};

#[cfg(unix)]
#[test]
fn a_suite_gets_cargos_environment_runner_and_wrapper() {
    let names = r#"["FROM_CONFIG", "FROM_SCRIPT", "OUT_DIR", "CARGO_BIN_EXE_configured", "FROM_RUNNER", "LD_LIBRARY_PATH", "BOXSCORE_WRAPS"]"#;
    let count =
        format!("{names}.iter().filter(|name| std::env::var_os(name).is_some()).count() as u32");
    let project = Project::new("configured", &boxes("set", &count));
    project.write("src/main.rs", "fn main() {}");
    project.write(
        "build.rs",
        r#"fn main() { println!("cargo::rustc-env=FROM_SCRIPT=1") }"#,
    );
    project.write(
        "wrap",
        "#!/bin/sh\necho \"$@\" >> \"$0.log\"\nexec \"$@\"\n",
    );
    Ran::of(&mut project.command("chmod", "+x wrap")).expect(0, &[]);
    let host = project
        .cargo("-vV")
        .text
        .lines()
        .find_map(|line| line.strip_prefix("host: ").map(String::from))
        .unwrap();
    for runner in [
        "[target.'cfg(unix)']\nrunner = [\"env\", \"FROM_RUNNER=1\"]",
        &format!("[target.{host}]\nrunner = \"env FROM_RUNNER=1\""),
    ] {
        project.write(
            ".cargo/config.toml",
            &format!("build.rustc-wrapper = \"./wrap\"\nenv.FROM_CONFIG = \"1\"\n{runner}\n"),
        );
        let ran = project
            .boxscore("run")
            .expect(0, &["Box<u32> at benches/allocs.rs:4"]);
        assert!(!ran.text.contains("note:"), "{}", ran.text);
    }
    project
        .cargo("bench --profile dev --bench allocs")
        .expect(0, &["6 per call: Box<u32>"]);
    assert!(project.read("wrap.log").contains("--cfg=boxscore_unmerged"));
}

#[test]
fn cargo_decides_whose_required_features_are_met() {
    let needs = |name: &str, rest: &str| {
        manifest(name).replace(
            "harness = false\n",
            "harness = false\nrequired-features = [\"extra\"]\n",
        ) + rest
            + "[features]\nextra = []\n"
    };
    let project = Project::with_manifest(
        &(manifest("top") + "[workspace]\nmembers = [\"selfish\", \"lacking\"]\n"),
    );
    project.write(
        "selfish/Cargo.toml",
        &needs(
            "selfish",
            "selfish = { path = \".\", features = [\"extra\"] }\n",
        ),
    );
    project.write("lacking/Cargo.toml", &needs("lacking", ""));
    for (folder, name) in [(".", "top"), ("selfish", "selfish"), ("lacking", "lacking")] {
        project.write(&format!("{folder}/src/lib.rs"), "");
        project.write(
            &format!("{folder}/benches/allocs.rs"),
            &suite(&boxes(name, "2")),
        );
    }
    project
        .boxscore("check --update --workspace")
        .expect(0, &[]);
    let names: Vec<_> = project
        .results()
        .scenarios
        .into_iter()
        .map(|scenario| scenario.name)
        .collect();
    assert_eq!(names, ["selfish", "top"]);

    // A bare `check` takes in every member that the baseline has.
    project
        .edit("selfish/benches/allocs.rs", "= 2", "= 6")
        .boxscore("check")
        .expect(1, &["selfish   2 -> 6"]);
    project
        .boxscore("check -p top")
        .expect(0, &["Passed in part"]);
}

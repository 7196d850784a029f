//! Finding suites and programs in a user's workspace.

use crate::prebuilt;
use crate::project::{Project, REPOSITORY, Ran, full_manifest, manifest, suite};

#[test]
fn init_adds_a_working_suite_and_overwrites_nothing() {
    let project =
        Project::with_manifest("[package]\r\nname = \"fresh\" # kept\r\nedition = \"2024\"\r\n");
    project
        .boxscore("run")
        .expect(2, &["found no suite", "cargo boxscore init"]);
    project.plain("boxscore init").expect(0, &["allocs.rs"]);
    assert!(project.read("Cargo.toml").contains("# kept\r\n"));
    let added = project.read("Cargo.toml");
    let added = added
        .lines()
        .find(|line| line.starts_with("boxscore"))
        .unwrap();
    assert!(added.contains(REPOSITORY), "{added}");
    project.edit(
        "Cargo.toml",
        added,
        prebuilt::dependency("boxscore").trim_end(),
    );
    Ran::of(
        project
            .cli("run --profile dev --out ../out")
            .current_dir(project.path("src")),
    )
    .expect(0, &["1  String at benches/allocs.rs"]);

    let manifest = project.read("Cargo.toml");
    project
        .write("benches/allocs.rs", "mine")
        .plain("init")
        .expect(2, &["nothing was changed"]);
    assert_eq!(
        (
            project.read("benches/allocs.rs"),
            project.read("Cargo.toml")
        ),
        ("mine".into(), manifest)
    );
    project.boxscore("run").expect(2, &["the build failed"]);
}

#[test]
fn bad_input_gets_its_cause_and_its_fix() {
    Project::empty()
        .plain("run")
        .expect(2, &["cannot open a Cargo project", "--manifest-path"]);
    let project = Project::new(
        "misnamed",
        r#"suite.add("same", || 1); suite.add("same", || 2);"#,
    );
    project
        .boxscore("run")
        .expect(2, &["two scenarios are named \"same\"; rename"]);
    project
        .boxscore("run -p nobody")
        .expect(2, &["no package \"nobody\"", "misnamed"]);
    project.boxscore("run --shard 5/4").expect(2, &["2/4"]);
    project.write(
        "benches/allocs.rs",
        r#"fn main() { print!("boxscore-suite-format:99:") }"#,
    );
    project
        .boxscore("run")
        .expect(2, &["speaks version 99", "Install a newer"]);
}

#[test]
fn cargos_flags_choose_the_suites_and_other_benches_never_run() {
    let project =
        Project::with_manifest("[workspace]\nmembers = [\"left\", \"right\"]\nresolver = \"3\"\n");
    let extra = "[features]\nextra = []\n[[bench]]\nname = \"timed\"\nharness = false\n\
        [[bench]]\nname = \"optional\"\nharness = false\nrequired-features = [\"extra\"]\n";
    for (package, extra, body) in [("left", extra, "1"), ("right", "", "Box::new(1)")] {
        project
            .write(
                &format!("{package}/Cargo.toml"),
                &(manifest(package) + extra),
            )
            .write(&format!("{package}/src/lib.rs"), "");
        project.write(
            &format!("{package}/benches/allocs.rs"),
            &suite(&format!("suite.add({package:?}, || {body});")),
        );
    }
    project.write(
        "left/benches/optional.rs",
        &suite(r#"suite.add("optional", || 1);"#),
    );
    project.write(
        "left/benches/timed.rs",
        r#"fn main() { std::fs::write("ran", "").unwrap() }"#,
    );

    let names = |flags: &str| {
        project.boxscore(&format!("run {flags}")).expect(0, &[]);
        project
            .results()
            .scenarios
            .iter()
            .map(|scenario| scenario.name.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(names("--workspace"), "left right");
    assert_eq!(
        project.scenario("right").sites[0].origin.place(),
        "right/benches/allocs.rs:4"
    );
    assert_eq!(names("--manifest-path right/Cargo.toml"), "right");
    assert_eq!(names("-p left --features extra"), "left optional");
    assert_eq!(
        names("-p left --features extra --bench optional"),
        "optional"
    );
    assert!(!project.path("left/ran").exists());

    project
        .boxscore("check --update --features left/extra")
        .expect(0, &[]);
    project.boxscore("check --update").expect(0, &[]);
    assert!(project.read("boxscore.baseline").contains("left/optional"));
    project
        .boxscore("check -p right")
        .expect(0, &["1 unchanged"]);
    std::fs::write(project.path("left/benches/allocs.rs"), "fn main() {}").unwrap();
    project.boxscore("check").expect(1, &["left   has gone"]);
}

#[test]
#[ignore = "it builds many dependencies, so scripts/slow-checks.sh runs it"]
fn a_criterion_bench_reaches_the_gate_with_one_changed_line() {
    let criterion = "boxscore.features = [\"criterion\"]\ncriterion = { version = \"0.8\", default-features = false, features = [\"cargo_bench_support\"] }\n";
    let project = Project::with_manifest(&(full_manifest("timed") + criterion));
    let bench = r#"#[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
        fn bench(c: &mut criterion::Criterion) {
            c.bench_function("plain", |b| b.iter(|| 1));
            c.bench_function("boxes", |b| boxscore::criterion::iter(b, "boxes", || [Box::new(1u8)]));
        }
        criterion::criterion_group!(benches, bench);
        criterion::criterion_main!(benches);"#;
    project
        .write("benches/allocs.rs", bench)
        .boxscore("check --update")
        .expect(0, &["Box<u8> at benches/allocs.rs:4"]);
    project
        .edit("benches/allocs.rs", "(1u8)", "(1u8), Box::new(2)")
        .boxscore("check")
        .expect(1, &["boxes   1 -> 2"]);
    project
        .cargo("bench --profile dev --bench allocs -- boxes --quick")
        .expect(0, &["boxes: 2 allocations and 2 bytes per call", "time:"]);
}

#[test]
fn without_default_features_it_has_no_dependencies_and_still_counts() {
    let manifest = format!(
        "[package]\nname = \"lean\"\nedition = \"2024\"\n[dependencies]\nboxscore = {{ path = {:?}, default-features = false }}\n",
        format!("{REPOSITORY}/harness")
    );
    let project = Project::with_manifest(&manifest);
    let test = "#[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
        #[test] fn counts() { assert_eq!(boxscore::measure(|| Box::new(1)).1.allocs, 1) }
        #[test] #[should_panic = \"over budget\"] fn asserts() { boxscore::assert_no_alloc(|| Box::new(1)); }
        #[test] #[should_panic = \"leaked bytes: 1000\"] fn an_older_free_hides_no_leak() {
            let older = vec![1u8; 4096];
            boxscore::Budget::new().leaked_bytes(0).assert(|| { drop(older); std::mem::forget(std::hint::black_box(vec![1u8; 1000])) });
        }";
    project
        .write("src/lib.rs", test)
        .cargo("test --lib")
        .expect(0, &["3 passed"]);
    let tree = project.cargo("tree --quiet --prefix=none").text;
    assert!(
        tree.lines()
            .skip(1)
            .all(|line| line.starts_with("boxscore")),
        "{tree}"
    );
}

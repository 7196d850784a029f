//! Results that someone else made.

use crate::project::Project;

const LEAST: &str = r#"{"format": 1, "scenarios": [{"name": "a", "per_call": {"allocs": 2, "reallocs": 0, "frees": 2, "bytes": 8},
    "sites": [{"kind": "box", "type": "Colour", "file": "secret.rs", "line": 1, "allocs": 1}]}]}"#;

#[test]
fn rendering_reads_no_file_that_the_results_name() {
    let project = Project::empty();
    project
        .write("secret.rs", "swordfish")
        .write("r.json", LEAST);
    project
        .plain("report r.json --out out --export dhat,folded,csv,svg,markdown,bencher,github-benchmark")
        .expect(0, &[]);
    assert!(project.read("out/index.html").contains("Box&lt;Colour&gt;"));
    let written: Vec<_> = std::fs::read_dir(project.path("out"))
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert_eq!(
        (written.len(), written.concat().contains("swordfish")),
        (8, false)
    );
}

#[test]
fn bad_files_are_refused() {
    let project = Project::empty();
    let deep = format!(
        "{{\"format\": 1, \"scenarios\": [], \"x\": {}{}}}",
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    for (text, cause) in [
        (&LEAST[..60], "cut short"),
        ("", "empty"),
        (r#"{"format": 2, "scenarios": 7}"#, "Install a newer"),
        (&deep, "levels deep"),
        (&LEAST.replace("2,", "-2,"), "negative"),
        (
            &LEAST.replace("\"line\"", "\"stack\": [4], \"line\""),
            "not listed",
        ),
    ] {
        project
            .write("r.json", text)
            .plain("report r.json --out out")
            .expect(2, &["r.json", cause]);
    }
    std::fs::File::create(project.path("r.json"))
        .unwrap()
        .set_len(600 << 20)
        .unwrap();
    project
        .plain("report r.json --out out")
        .expect(2, &["limit of 512 MiB"]);
    assert!(!project.path("out").exists());
}

//! Types and lines, however the build and the source have been arranged.
#![cfg(target_os = "linux")]

use crate::project::{ALLOCATOR_LINE, Project, Ran, manifest};

const PROGRAM: &str = r#"fn main() {
    let (_, profile) = boxscore::profile(|| (Box::new([1u16; 4]),
        Box::<[u32; 4]>::new_uninit(),
        vec![1u64, 2]));
    println!("{profile}");
}"#;
const LINES: [&str; 3] = [
    " Box<[u16; 4]> at src/main.rs:2",
    " Box<[u32; 4]> at src/main.rs:3",
    "  Vec<u64> at src/main.rs:4",
];

fn program(name: &str) -> Project {
    let project =
        Project::with_manifest(&manifest(name).replace("dev-dependencies", "dependencies"));
    project
        .write("benches/allocs.rs", "")
        .write("src/main.rs", &format!("{ALLOCATOR_LINE} {PROGRAM}"));
    project
}

/// Builds it with these flags for rustc, and returns its path.
fn build(project: &Project, name: &str, flags: &[&str]) -> String {
    Ran::of(
        project
            .command(env!("CARGO"), &format!("rustc --bin {name} --"))
            .args(flags),
    )
    .expect(0, &[]);
    format!("{}/debug/{name}", project.target_folder().display())
}

fn run(project: &Project, path: &str) -> Ran {
    Ran::of(
        project
            .command(path, "")
            .env("CARGO_MANIFEST_DIR", project.path("")),
    )
}

#[test]
fn a_changed_or_missing_source_never_gives_a_wrong_certain_type() {
    let project = program("edited");
    let path = build(&project, "edited", &[]);
    run(&project, &path).expect(0, &LINES);
    let likely = [
        LINES[0],
        "likely Vec<u32> at src/main.rs:3",
        "likely Vec<u64>",
        "source file has changed",
    ];
    project.edit("src/main.rs", "Box::<[u32; 4]>::new_uninit()", "vec![1u32]");
    run(&project, &path).expect(0, &likely);
    std::fs::remove_file(project.path("src/main.rs")).unwrap();
    run(&project, &path).expect(0, &likely);
}

#[test]
fn remapped_paths_and_links_keep_their_lines() {
    let project = program("remapped");
    let root = project.path("").canonicalize().unwrap();
    for to in ["/elsewhere", ".", ""] {
        let path = build(
            &project,
            "remapped",
            &[&format!("--remap-path-prefix={}={to}", root.display())],
        );
        run(&project, &path).expect(0, &LINES);
    }
    let outside = Project::empty();
    std::os::unix::fs::symlink(root, outside.path("link")).unwrap();
    outside
        .cargo("run --manifest-path link/Cargo.toml")
        .expect(0, &LINES);
}

#[test]
fn split_debug_information_is_followed() {
    for split in ["packed", "unpacked"] {
        let project = program(split);
        let path = build(&project, split, &[&format!("-Csplit-debuginfo={split}")]);
        let linked = std::fs::read_dir(path.replace(&format!("debug/{split}"), "debug/deps"))
            .unwrap()
            .flatten();
        // Cargo puts the package beside the program only when the profile asks for it.
        let packages = linked
            .map(|entry| entry.path())
            .filter(|file| file.extension().is_some_and(|end| end == "dwp"));
        let newest = packages
            .max_by_key(|file| file.metadata().unwrap().modified().unwrap())
            .filter(|_| split == "packed");
        if let Some(package) = newest {
            _ = std::fs::remove_file(format!("{path}.dwp"));
            run(&project, &path).expect(0, &["`.dwp` or `.dwo` files were not found"]);
            std::fs::copy(package, format!("{path}.dwp")).unwrap();
        }
        run(&project, &path).expect(0, &LINES);
    }
}

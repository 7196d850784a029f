//! boxscore in binaries that are linked in unusual ways.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::project::{ALLOCATOR_LINE, Project, REPOSITORY, Ran, lean_manifest};

const STARTS_A_THREAD: &str =
    "boxscore::measure(|| std::thread::spawn(|| vec![1u8; 100_000].len()).join().unwrap()).1";

/// Builds with `cargo rustc` and these flags for rustc, and returns the last file that it made.
fn build(project: &Project, words: &str) -> String {
    let text = project
        .cargo(&format!("rustc --message-format=json {words}"))
        .expect(0, &[])
        .text;
    let mut messages = text
        .lines()
        .rev()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    messages
        .find_map(|message| message["filenames"][0].as_str().map(String::from))
        .unwrap()
}

#[test]
fn with_std_linked_dynamically_a_measurement_refuses() {
    let project =
        Project::with_manifest(&(lean_manifest("dynamic") + "[lib]\nproc-macro = true\n"));
    let test = r#"#[test] fn formats() { boxscore::assert_no_alloc(|| format!("{}", std::hint::black_box(1))); }"#;
    project.write(
        "src/lib.rs",
        &format!("#![cfg(test)] {ALLOCATOR_LINE} {test}"),
    );
    project
        .cargo("test --lib")
        .expect(101, &["std is linked dynamically"]);
}

#[test]
fn a_static_binary_starts_threads_and_owns_up_to_them() {
    let project = Project::with_manifest(&lean_manifest("alone"));
    let main = format!(
        "{ALLOCATOR_LINE} fn main() {{ let stats = {STARTS_A_THREAD}; assert!(stats.bytes + stats.doubtful_bytes > 100_000); }}"
    );
    project.write("src/main.rs", &main);
    let program = build(&project, "--bin alone -- -Ctarget-feature=+crt-static");
    Ran::of(&mut project.command(&program, "")).expect(0, &[]);

    // Where boxscore itself is built for it, the thread is followed.
    project.edit("src/main.rs", " + stats.doubtful_bytes", "");
    let mut run = project.command(
        env!("CARGO"),
        &format!("run --target {}", boxscore_builder::HOST),
    );
    Ran::of(run.env("RUSTFLAGS", "-Ctarget-feature=+crt-static")).expect(0, &[]);
}

#[test]
fn two_versions_link_and_the_installed_one_measures() {
    let other = Project::empty();
    for folder in ["crates", "harness"] {
        Ran::of(
            other
                .command("cp", "-r")
                .arg(format!("{REPOSITORY}/{folder}"))
                .arg("."),
        )
        .expect(0, &[]);
    }
    let root = std::fs::read_to_string(format!("{REPOSITORY}/Cargo.toml")).unwrap();
    let shared = &root[root.find("[workspace.package]").unwrap()..];
    other.write(
        "Cargo.toml",
        &format!(
            "[workspace]\nresolver = \"3\"\n{}",
            shared.replace("\"0.1.0\"", "\"0.99.0\"")
        ),
    );

    let dependency = format!(
        "other = {{ package = \"boxscore\", path = {:?}, default-features = false }}\n",
        other.path("harness")
    );
    let project = Project::with_manifest(&(lean_manifest("twice") + &dependency));
    let main = format!(
        "{ALLOCATOR_LINE} fn main() {{
            assert!(std::panic::catch_unwind(|| other::measure(|| ())).is_err());
            assert!({STARTS_A_THREAD}.bytes > 100_000);
        }}"
    );
    project
        .write("src/main.rs", &main)
        .cargo("run")
        .expect(0, &["from this version of boxscore"]);
}

#[test]
fn a_library_follows_its_threads_and_can_be_closed() {
    let project =
        Project::with_manifest(&(lean_manifest("plugin") + "[lib]\ncrate-type = [\"cdylib\"]\n"));
    let library = format!(
        "{ALLOCATOR_LINE}
        #[unsafe(no_mangle)] extern \"C\" fn started() -> u64 {{ {STARTS_A_THREAD}.bytes }}
        #[unsafe(no_mangle)] extern \"C\" fn boxed() -> u64 {{ boxscore::measure(|| Box::new(1u8)).1.bytes }}"
    );
    let host = r#"use std::ffi::*;
        unsafe extern "C" {
            fn dlopen(path: *const c_char, flags: c_int) -> usize;
            fn dlsym(library: usize, name: *const c_char) -> extern "C" fn() -> u64;
            fn dlclose(library: usize) -> c_int;
        }
        fn main() {
            let path = CString::new(std::env::args().nth(1).unwrap()).unwrap();
            for (name, least) in [(c"boxed", 1), (c"started", 100_000)] {
                let path = path.clone();
                std::thread::spawn(move || unsafe {
                    let library = dlopen(path.as_ptr(), 2);
                    assert!(dlsym(library, name.as_ptr())() >= least);
                    dlclose(library);
                }).join().unwrap();
            }
        }"#;
    project
        .write("src/lib.rs", &library)
        .write("examples/opener.rs", host);
    let path = build(&project, "--lib");
    Ran::of(
        project
            .command(env!("CARGO"), "run --example opener")
            .arg(path),
    )
    .expect(0, &[]);
}

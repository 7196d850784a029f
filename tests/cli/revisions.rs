//! `check --against`, in repositories that are not plain.
#![cfg(unix)]

use crate::project::{Project, Ran, boxes, manifest, suite};
use crate::versions::{CLONE, PARSER};

#[test]
fn each_side_has_its_own_configuration_and_build_folder() {
    let parse =
        r#"let parser = sided::Parser("key".into()); suite.add("parse", move || parser.key());"#;
    let project = Project::new(
        "sided",
        &(boxes("set", r#"env!("COUNT").parse().unwrap()"#) + parse),
    );
    let configuration = format!(
        "build.build-dir = {:?}\nenv.COUNT = \"2\"\n",
        project.target_folder()
    );
    project
        .write(".cargo/config.toml", &configuration)
        .write("src/lib.rs", PARSER)
        .commit("two")
        .edit("src/lib.rs", CLONE[0], CLONE[1]);
    project.edit(".cargo/config.toml", "\"2\"", "\"6\"");
    let status = project.git("status --porcelain");
    project.boxscore("check --against HEAD").expect(
        1,
        &[
            "set   2 -> 6",
            "src/lib.rs:6 in Parser::key (added): String",
            "against HEAD",
        ],
    );
    assert_eq!(project.git("status --porcelain"), status);
    project
        .boxscore("check --against nowhere")
        .expect(2, &["no revision \"nowhere\""]);
    project
        .cargo("bench --profile dev --bench allocs")
        .expect(0, &["6 per call"]);

    // A toolchain that is only a folder needs no download, and this one is not there.
    project
        .write(
            "rust-toolchain.toml",
            "[toolchain]\npath = \"/no/such/toolchain\"\n",
        )
        .commit("pinned");
    std::fs::remove_file(project.path("rust-toolchain.toml")).unwrap();
    let mut check = project.cli("check --against HEAD --profile dev --out out");
    check.env_remove("RUSTUP_TOOLCHAIN_SOURCE");
    if std::env::var_os("RUSTUP_TOOLCHAIN").is_some() {
        Ran::of(&mut check).expect(2, &["at revision HEAD", "/no/such/toolchain"]);
    } else {
        // Without rustup, the file chooses nothing.
        Ran::of(&mut check).expect(0, &[]);
    }
}

#[test]
fn submodules_outside_dependencies_hooks_and_searches_all_work() {
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
    let inner = Project::empty();
    inner
        .write("Cargo.toml", &package("inner"))
        .write("src/lib.rs", "pub const COUNT: u32 = 1;")
        .commit("inner");
    let outside = Project::empty();
    outside
        .write("Cargo.toml", &package("outside"))
        .write("src/lib.rs", "pub const COUNT: u32 = 1;");
    let sibling = outside
        .path("")
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned();

    let dependencies = format!("inner.path = \"inner\"\noutside.path = \"../{sibling}\"\n");
    let project = Project::with_manifest(&(manifest("nested") + &dependencies));
    project
        .write(
            "benches/allocs.rs",
            &suite(&boxes("sum", "inner::COUNT + outside::COUNT")),
        )
        .commit("start");
    Ran::of(
        project
            .command("git", "-c protocol.file.allow=always submodule add")
            .arg(inner.path(""))
            .arg("inner"),
    )
    .expect(0, &[]);
    project.commit("findme");

    let linked = Project::empty();
    Ran::of(
        project
            .command("git", "worktree add --detach")
            .arg(linked.path("")),
    )
    .expect(0, &[]);
    linked.git("submodule update --init");
    linked.edit("inner/src/lib.rs", "1", "5");
    let git_folder = linked.git("rev-parse --absolute-git-dir");
    let mut from_a_hook = linked.cli("check --against :/findme --profile dev --out ../out");
    from_a_hook.current_dir(linked.path("benches"));
    from_a_hook
        .env("GIT_DIR", git_folder.trim())
        .env("GIT_INDEX_FILE", format!("{}/index", git_folder.trim()));
    Ran::of(&mut from_a_hook).expect(1, &["sum   2 -> 6"]);
}

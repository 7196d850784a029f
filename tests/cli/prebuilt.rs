//! Lets a temporary project use a library that the workspace has already compiled.
//!
//! Compiling boxscore or criterion with all their dependencies takes half a minute, and a project
//! would need that for each of boxscore's build folders. So a project depends on a small stand-in
//! package, which has the library's name and re-exports the compiled library. The ignored tests
//! depend on the real packages.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cargo_metadata::Message;

use crate::project::REPOSITORY;

const LIBRARIES: [&str; 4] = ["boxscore", "criterion", "divan", "mimalloc"];

/// The line of a manifest that depends on the stand-in for one of `LIBRARIES`.
pub fn dependency(name: &str) -> String {
    static STAND_INS: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(write_stand_ins);
    format!("{name}.path = {:?}\n", STAND_INS[name])
}

fn write_stand_ins() -> HashMap<String, PathBuf> {
    // Under `cargo test --workspace` this compiles nothing, and only lists what has been compiled.
    let listed = Command::new(env!("CARGO"))
        .args(["test", "--workspace", "--no-run", "--message-format=json"])
        .current_dir(REPOSITORY)
        .output()
        .unwrap();
    assert!(listed.status.success(), "{listed:?}");
    let mut stand_ins = HashMap::new();
    for message in Message::parse_stream(&listed.stdout[..]) {
        if let Message::CompilerArtifact(artifact) = message.unwrap()
            && LIBRARIES.contains(&artifact.target.name.as_str())
            && artifact.filenames[0].extension() == Some("rlib")
        {
            let folder = write_stand_in(&artifact.target.name, artifact.filenames[0].as_ref());
            stand_ins.insert(artifact.target.name, folder);
        }
    }
    stand_ins
}

/// Writes the package that re-exports the compiled `library`, and returns its folder.
fn write_stand_in(name: &str, library: &Path) -> PathBuf {
    let all = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-ins");
    let (package, searched) = (all.join(name), all.join(format!("{name}-library")));
    let search_paths = [
        format!("crate={}", searched.display()),
        format!("dependency={}", library.parent().unwrap().display()),
    ];
    let script = format!(
        r#"fn main() {{ for path in {search_paths:?} {{ println!("cargo::rustc-link-search={{path}}") }} }}"#
    );
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n");
    let source = format!("extern crate {name} as compiled;\npub use compiled::*;\n");
    // rustc must find only one library of this name, and the build folder may have several.
    let copy = searched.join(format!("lib{name}.rlib"));
    for (path, bytes) in [
        (copy, std::fs::read(library).unwrap()),
        (package.join("Cargo.toml"), manifest.into()),
        (package.join("build.rs"), script.into()),
        (package.join("src/lib.rs"), source.into()),
    ] {
        boxscore_host::files::write_output(&path, bytes).unwrap();
    }
    package
}

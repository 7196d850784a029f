//! Embeds the recorder's source in this crate, so that `cargo install` alone delivers it.

use std::env;
use std::path::Path;

fn main() {
    let variable = |name| env::var(name).expect("cargo sets it for every build script");
    println!("cargo::rustc-env=BOXSCORE_TARGET={}", variable("TARGET"));
    pack_sources(variable("OUT_DIR").as_ref());
}

/// Writes `sources.rs` into `out`: a Rust array of the name and text of each recorder source file.
fn pack_sources(out: &Path) {
    let packages = [
        ("format", boxscore_format::FOLDER),
        ("runtime", boxscore_runtime::FOLDER),
        ("recorder", boxscore_recorder::FOLDER),
    ];
    let mut entries = Vec::new();
    for (name, folder) in packages {
        println!("cargo::rerun-if-changed={folder}");
        list_files(folder.as_ref(), name, &mut entries);
    }
    entries.sort();
    std::fs::write(out.join("sources.rs"), format!("[{}]", entries.join(",\n")))
        .expect("cargo has made the folder");
}

fn list_files(folder: &Path, name: &str, entries: &mut Vec<String>) {
    for entry in std::fs::read_dir(folder)
        .expect("cargo has the package")
        .flatten()
    {
        let path = entry.path();
        let name = format!("{name}/{}", entry.file_name().display());
        if path.is_dir() && name.contains("/src") {
            list_files(&path, &name, entries);
        } else if name.ends_with(".rs") || name.ends_with(".md") {
            entries.push(format!("({name:?}, include_str!({path:?}))"));
        }
    }
}

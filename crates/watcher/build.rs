//! Builds the recorder as a shared library for `LD_PRELOAD`. This crate embeds the library, so that
//! `cargo install` alone delivers it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The library's Cargo profile. It runs inside every `malloc`, so it is always optimised.
const PROFILE: [(&str, &str); 6] = [
    ("OPT_LEVEL", "3"),
    ("LTO", "fat"),
    ("CODEGEN_UNITS", "1"),
    ("PANIC", "abort"),
    ("DEBUG", "false"),
    ("STRIP", "symbols"),
];

fn main() {
    println!("cargo::rustc-check-cfg=cfg(preloads)");
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(variable("OUT_DIR"));
    let target = variable("TARGET");
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&&*target) {
        return;
    }
    let source = Path::new(boxscore_preload::FOLDER);
    println!("cargo::rerun-if-changed={}", source.display());
    // The library is built outside `OUT_DIR`, so that `check`, `build` and `test` share one build.
    let all_outs = out.ancestors().nth(2).unwrap_or(&out);
    let folder = all_outs.join("boxscore-preload");
    build(source, &target, &folder);
    let library = folder.join(target).join("release/libboxscore_preload.so");
    std::fs::copy(library, out.join("preload.so")).expect("cargo has just built it");
    println!("cargo::rustc-cfg=preloads");
}

fn build(source: &Path, target: &str, folder: &Path) {
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--release", "--target", target]);
    cargo.args(["--features=interpose", "--crate-type=cdylib"]);
    cargo.arg("--manifest-path").arg(source.join("Cargo.toml"));
    cargo.arg("--target-dir").arg(folder);
    cargo.env("CARGO_BUILD_BUILD_DIR", folder);
    // Flags and wrappers meant for boxscore would not suit a library that other programs load.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "");
    cargo.env("RUSTC_WRAPPER", "");
    cargo.env("RUSTC_WORKSPACE_WRAPPER", "");
    cargo.env("CARGO_INCREMENTAL", "0");
    for (setting, value) in PROFILE {
        cargo.env(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
    }
    // This binds the library's calls of `malloc` and `free` to its own definitions. Its blocks then
    // all come from one allocator, even if the program defines `malloc`.
    cargo.args(["--", "-Clink-arg=-Wl,-Bsymbolic-functions"]);
    let status = cargo
        .status()
        .expect("cargo names itself to its build scripts");
    assert!(status.success(), "the preloaded library failed to build");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

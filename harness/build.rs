//! Tells the library how it is being built.

use std::process::Command;

fn main() {
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_own_level = flags
        .split('\x1f')
        .any(|flag| flag == "-O" || flag.contains("opt-level"));
    // `cargo boxscore` sets the second, in the build where it also stops code from being merged.
    println!("cargo::rustc-check-cfg=cfg(optimised, boxscore_unmerged)");
    // An override may keep this package unoptimised in a release build.
    if variable("OPT_LEVEL") != "0" || variable("PROFILE") == "release" || has_own_level {
        println!("cargo::rustc-cfg=optimised");
    }

    let output = Command::new(variable("RUSTC"))
        .arg("--version")
        .output()
        .expect("cargo provides rustc");
    let version = String::from_utf8_lossy(&output.stdout);
    let name_and_number: Vec<_> = version.split_whitespace().take(2).collect();
    println!(
        "cargo::rustc-env=BOXSCORE_TOOLCHAIN={}",
        name_and_number.join(" ")
    );
    println!("cargo::rustc-env=BOXSCORE_TARGET={}", variable("TARGET"));
    println!("cargo::rerun-if-changed=build.rs");
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

//! Tells the library how it is being built.

use std::env;
use std::process::Command;

fn main() {
    let var = |name| env::var(name).unwrap_or_default();
    let set = |name: &str, on: bool| {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if on {
            println!("cargo::rustc-cfg={name}");
        }
    };
    let glibc = var("CARGO_CFG_TARGET_OS") == "linux" && var("CARGO_CFG_TARGET_ENV") == "gnu";
    let x86_64 = var("CARGO_CFG_TARGET_ARCH") == "x86_64" && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64";
    // A static binary has no next `pthread_create` to forward to.
    let linked_statically = var("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    let sanitizers = var("CARGO_CFG_SANITIZE");

    set("wraps_threads", glibc && !linked_statically);
    set("intercepted", ["address", "leak", "memory", "thread"].iter().any(|name| sanitizers.contains(name)));
    set("remembers_stacks", glibc && x86_64 && sanitizers.is_empty());
    set("optimised", var("OPT_LEVEL") != "0" || overrides_opt_level(&var("CARGO_ENCODED_RUSTFLAGS")));
    // `cargo boxscore` sets this one, in the build where it also stops code from being merged.
    set("boxscore_unmerged", false);

    let version = Command::new(var("RUSTC")).arg("--version").output().expect("cargo provides rustc");
    let version = String::from_utf8_lossy(&version.stdout);
    let version: Vec<_> = version.split_whitespace().take(2).collect();
    println!("cargo::rustc-env=BOXSCORE_TOOLCHAIN={}", version.join(" "));
    println!("cargo::rustc-env=BOXSCORE_TARGET={}", var("TARGET"));
    println!("cargo::rerun-if-changed=build.rs");
}

fn overrides_opt_level(rustflags: &str) -> bool {
    rustflags.split('\x1f').any(|flag| flag == "-O" || flag.contains("opt-level"))
}

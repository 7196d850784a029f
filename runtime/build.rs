//! Names the platforms that the runtime treats apart.

fn main() {
    let is_linux64 = target("OS") == "linux" && target("POINTER_WIDTH") == "64";
    let arch = target("ARCH");
    let is_glibc =
        is_linux64 && target("ENV") == "gnu" && matches!(arch.as_str(), "x86_64" | "aarch64");
    let sanitizers = std::env::var("CARGO_CFG_SANITIZE").unwrap_or_default();
    let intercepts = ["address", "leak", "memory", "thread"]
        .iter()
        .any(|name| sanitizers.contains(name));

    set("linux64", is_linux64);
    set("glibc", is_glibc);
    set(
        "tuned",
        is_glibc && arch == "x86_64" && sanitizers.is_empty(),
    );
    set("sanitized", is_glibc && intercepts);
    // `cargo boxscore` sets this one, in the build where it also stops code from being merged.
    set("boxscore_unmerged", false);
    println!("cargo::rerun-if-changed=build.rs");
}

fn target(property: &str) -> String {
    std::env::var(format!("CARGO_CFG_TARGET_{property}")).unwrap_or_default()
}

fn set(name: &str, on: bool) {
    println!("cargo::rustc-check-cfg=cfg({name})");
    if on {
        println!("cargo::rustc-cfg={name}");
    }
}

//! Tells the catalogue whether the compiler may have merged its functions.

fn main() {
    let var = |name| std::env::var(name).unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(unmerged)");
    // rustc merges identical functions from opt-level 2 up, and so may link-time optimisation.
    let flags = var("CARGO_ENCODED_RUSTFLAGS") + &var("CARGO_PROFILE_RELEASE_LTO");
    let overridden = ["opt-level", "-O", "icf", "lto", "fat", "thin", "true"]
        .iter()
        .any(|flag| flags.contains(flag));
    if matches!(var("OPT_LEVEL").as_str(), "0" | "1") && !overridden {
        println!("cargo::rustc-cfg=unmerged");
    }
    println!("cargo::rerun-if-env-changed=CARGO_PROFILE_RELEASE_LTO");
}

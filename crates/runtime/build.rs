//! Tells the runtime which platform it is built for.

mod platform;

fn main() {
    let cfg = |name: &str| std::env::var(format!("CARGO_CFG_{}", name.to_uppercase())).ok();
    for (name, holds) in platform::names(cfg) {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}

//! Optimised builds, where the compiler merges code and removes allocations.

use crate::project::{Project, full_manifest, suite};

/// Only what counts needs the optimiser. The rest of the harness would take minutes with it.
const RELEASE: &str = r#"[profile.release]
strip = false
package.twins.strip = true
package."*" = { opt-level = 0, debug = false }
package.boxscore-runtime.opt-level = 3
"#;

#[test]
fn link_time_optimisation_keeps_twins_apart_and_still_removes_an_unused_box() {
    let manifest =
        "[package]\nname = \"linked\"\nedition = \"2024\"\n[profile.release]\nlto = true\n";
    let source = "#![cfg(test)] use std::hint::black_box; struct Colour(u32); struct Shape(u32);
        #[inline(never)] fn wrap<T>(value: T) -> Box<T> { Box::new(value) }
        #[test] fn twins() {
            black_box((wrap(black_box(Colour(1))), wrap(black_box(Shape(1)))));
            drop(Box::new(black_box(1)));
        }";
    let project = Project::with_manifest(manifest);
    project
        .write("src/lib.rs", source)
        .plain("run --tests --release --out out")
        .expect(0, &[]);
    let test = project.results().scenarios.remove(0);
    let mut types = Vec::from_iter(
        test.sites
            .iter()
            .filter_map(|site| site.origin.type_name.as_deref()),
    );
    types.sort_unstable();
    assert_eq!(
        (test.per_call.allocs, &types[..]),
        (2.0, &["Colour", "Shape"][..])
    );
}

#[test]
#[ignore = "it builds many dependencies, so scripts/slow-checks.sh runs it"]
fn a_suites_twins_are_told_apart_and_the_users_flags_are_kept() {
    let project = Project::with_manifest(&(full_manifest("twins") + RELEASE));
    project.write(
        ".cargo/config.toml",
        "build.rustflags = [\"--cfg\", \"users_flag\"]\n",
    );
    let body = r#"struct Colour(u32); struct Shape(u32);
        #[inline(never)] fn wrap<T>(value: T) -> Box<T> { Box::new(value) }
        suite.add("colour", || wrap(black_box(Colour(1))));
        suite.add("shape", || wrap(black_box(Shape(1))));
        suite.add("returned", || Box::new(1));
        suite.add("removed", || *Box::new(black_box(1)));
        suite.add("differs", || (Box::new(1), cfg!(boxscore_unmerged).then(|| Box::new(2))));
        #[cfg(users_flag)] suite.add("flagged", || Box::new(0u16));"#;
    project
        .write("benches/allocs.rs", &suite(body))
        .plain("run --out out")
        .expect(
            0,
            &["differs made 2 allocations of 8 bytes in boxscore's second build"],
        );

    let first_type = |name| project.scenario(name).sites[0].origin.type_name.clone();
    assert_eq!(
        ["colour", "shape", "flagged"].map(|name| first_type(name).unwrap()),
        ["Colour", "Shape", "u16"]
    );
    assert_eq!(
        ["returned", "removed", "differs"].map(|name| project.scenario(name).per_call.allocs),
        [1.0, 0.0, 1.0]
    );
    let sites = project.scenario("differs").sites;
    let allocs: f64 = sites.iter().map(|site| site.allocs).sum();
    assert_eq!((first_type("differs"), allocs), (None, 1.0));
    project
        .cargo("bench --bench allocs")
        .expect(0, &["this program is stripped"]);

    let violating = "#[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
        #[test] fn boxes() { boxscore::assert_no_alloc(|| Box::new(1)); }";
    project
        .write("tests/violating.rs", violating)
        .cargo("test --release --test violating")
        .expect(101, &["allocations: 1, where the budget is 0"]);

    project.edit(
        "Cargo.toml",
        "package.twins.strip = true",
        "package.twins.debug = \"limited\"",
    );
    let ran = project
        .cargo("bench --bench allocs")
        .expect(0, &["likely, not certain"]);
    assert!(!ran.text.contains("per call: Box<"), "{}", ran.text);
}

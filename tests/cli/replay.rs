//! Replays real recordings of a suite, so that a test of the verdict builds nothing.
//!
//! All of `versions.rs` is compiled into one suite, with each version in a folder and a module of
//! its own, and is measured once. A `Replay` then lays a version out as a project by itself, and
//! gives that version's results to `check --from`.

use std::process::Command;
use std::sync::LazyLock;

use boxscore_format::results::Results;

use crate::project::{Project, Ran, manifest};
use crate::versions;

/// The file that holds the results of the version that is laid out.
pub const MEASURED: &str = "out/measured.json";

pub struct Replay(pub Project);

impl Replay {
    /// A project that has this version, and a baseline of it.
    pub fn of(version: &str) -> Replay {
        let replay = Replay(Project::with_manifest(
            "[package]\nname = \"app\"\nedition = \"2024\"\n",
        ));
        replay
            .switch_to(version)
            .check("--update")
            .expect(0, &["Updated"]);
        replay
    }

    /// Does what editing the files and running the suite would do.
    pub fn switch_to(&self, version: &str) -> &Replay {
        static ALL: LazyLock<String> = LazyLock::new(measure_all);

        let files = versions::all().remove(version).unwrap().files;
        for (file, text) in files {
            self.0.write(&file, &text);
        }
        let json = ALL
            .replace(&format!("\"{version}/"), "\"")
            .replace(&format!("::{version}::"), "::");
        self.0.write(MEASURED, &json);
        self.edit_results(|results| {
            let prefix = format!("{version}: ");
            results.scenarios.retain(|it| it.name.starts_with(&prefix));
            for scenario in &mut results.scenarios {
                scenario.name.drain(..prefix.len());
            }
        })
    }

    /// Keeps what a run with this filter would have measured.
    pub fn only(&self, filter: &str) -> &Replay {
        self.edit_results(|results| {
            results.scenarios.retain(|it| it.name.contains(filter));
            results.selection.filters = vec![filter.into()];
        })
    }

    pub fn edit_results(&self, edit: impl FnOnce(&mut Results)) -> &Replay {
        let mut results = serde_json::from_str(&self.0.read(MEASURED)).unwrap();
        edit(&mut results);
        self.0
            .write(MEASURED, &serde_json::to_string(&results).unwrap());
        self
    }

    pub fn command(&self, words: &str) -> Command {
        self.0
            .cli(&format!("check {words} --from {MEASURED} --out out"))
    }

    pub fn check(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(words))
    }
}

/// The `results.json` of all versions. Each scenario's name starts with that of its version.
fn measure_all() -> String {
    let manifest = manifest("app").replace("harness = false", "harness = false\npath = \"all.rs\"");
    let project = Project::with_manifest(&manifest);
    let (mut modules, mut calls) = (String::new(), String::new());
    for (name, version) in versions::all() {
        for (file, text) in &version.files {
            let text = text.replace(versions::NAME_PREFIX, &format!("\"{name}: \""));
            project.write(&format!("{name}/{file}"), &text);
        }
        modules += &format!("#[path = \"{name}/benches/allocs.rs\"] mod {name};\n");
        calls += &format!("{name}::scenarios(suite);\n");
    }
    let root = format!(
        "{modules}boxscore::main!(all);\nfn all(suite: &mut boxscore::Suite) {{ {calls} }}"
    );
    // Some versions break a budget on purpose.
    project
        .write("all.rs", &root)
        .boxscore("run")
        .expect(1, &[]);
    project.read("out/results.json")
}

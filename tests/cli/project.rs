//! A temporary Cargo project, and the commands that a test runs in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use boxscore_format::results::{Results, ScenarioResult};
use tempfile::TempDir;

use crate::prebuilt;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    folder: TempDir,
}

/// The number of a target folder that one running test has to itself, so that it never waits for
/// cargo's lock. A later test takes the folder over, and finds the outcome of the probes there.
struct Target(usize);

static TAKEN_TARGETS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

thread_local! {
    static TARGET: Target = {
        let mut taken = TAKEN_TARGETS.lock().unwrap();
        let number = (0..=taken.len()).find(|number| !taken.contains(number)).unwrap();
        taken.push(number);
        Target(number)
    };
}

impl Drop for Target {
    fn drop(&mut self) {
        TAKEN_TARGETS
            .lock()
            .unwrap()
            .retain(|&number| number != self.0);
    }
}

/// What a command did.
pub struct Ran {
    pub code: Option<i32>,
    /// Standard output, and then standard error.
    pub text: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        Ran {
            code: output.status.code(),
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
        }
    }

    #[track_caller]
    pub fn expect(self, code: i32, phrases: &[&str]) -> Ran {
        assert_eq!(self.code, Some(code), "{}", self.text);
        for phrase in phrases {
            assert!(
                self.text.contains(phrase),
                "no {phrase:?} in:\n{}",
                self.text
            );
        }
        self
    }
}

/// A manifest with a library and the suite `allocs`. Each test needs a name of its own.
pub fn manifest(name: &str) -> String {
    manifest_with(name, &prebuilt::dependency("boxscore"))
}

/// The same manifest, for a project that compiles boxscore itself.
pub fn full_manifest(name: &str) -> String {
    let harness = Path::new(REPOSITORY).join("harness");
    manifest_with(name, &format!("boxscore.path = {harness:?}\n"))
}

fn manifest_with(name: &str, dependency: &str) -> String {
    format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n[[bench]]\nname = \"allocs\"\nharness = false\n[dev-dependencies]\n{dependency}"
    )
}

/// A manifest whose package has boxscore with no default features, which builds soonest.
pub fn lean_manifest(name: &str) -> String {
    let harness = Path::new(REPOSITORY).join("harness");
    format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\nboxscore = {{ path = {harness:?}, default-features = false }}\n"
    )
}

pub const ALLOCATOR_LINE: &str =
    "#[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();";

/// The body of a suite whose one scenario makes as many boxes as `count` says.
pub fn boxes(name: &str, count: &str) -> String {
    format!(
        "let count: u32 = {count}; suite.add({name:?}, move || (0..count).for_each(|n| drop(black_box(Box::new(n))))).calls(3);"
    )
}

/// A suite whose function has this body, starting on line 4.
pub fn suite(body: &str) -> String {
    format!(
        "#![allow(unused)] use std::hint::black_box;\nboxscore::main!(scenarios);\nfn scenarios(suite: &mut boxscore::Suite) {{\n{body}\n}}\n"
    )
}

impl Project {
    pub fn empty() -> Project {
        Project {
            folder: tempfile::Builder::new()
                .prefix("boxscore test ")
                .tempdir()
                .unwrap(),
        }
    }

    /// With the repository's lock file, so that no test needs the network.
    pub fn with_manifest(manifest: &str) -> Project {
        let project = Project::empty();
        project
            .write("Cargo.toml", manifest)
            .write("src/lib.rs", "");
        std::fs::copy(
            Path::new(REPOSITORY).join("Cargo.lock"),
            project.path("Cargo.lock"),
        )
        .unwrap();
        project
    }

    pub fn new(name: &str, body: &str) -> Project {
        let project = Project::with_manifest(&manifest(name));
        project.write("benches/allocs.rs", &suite(body));
        project
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn write(&self, file: &str, text: &str) -> &Project {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), text).unwrap();
        self
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) -> &Project {
        assert!(self.read(file).contains(old), "{file} has no {old:?}");
        self.write(file, &self.read(file).replace(old, new))
    }

    pub fn target_folder(&self) -> PathBuf {
        TARGET.with(|target| {
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("projects-{}", target.0))
        })
    }

    /// `words` are split at spaces.
    pub fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(words.split_whitespace())
            .current_dir(self.folder.path());
        command
            .env("CARGO_TARGET_DIR", self.target_folder())
            .env("CARGO_NET_OFFLINE", "true");
        command
            .env_remove("GITHUB_STEP_SUMMARY")
            .env_remove("GITHUB_BASE_REF")
            .env_remove("GITHUB_EVENT_PATH")
            .env_remove("CI_MERGE_REQUEST_DIFF_BASE_SHA")
            .env("NO_COLOR", "1")
            .env("CARGO_TERM_COLOR", "never");
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "limited");
        command
    }

    pub fn cli(&self, words: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_cargo-boxscore"), words)
    }

    /// Runs a command that builds nothing.
    pub fn plain(&self, words: &str) -> Ran {
        Ran::of(&mut self.cli(words))
    }

    /// Runs a command in the dev profile, which builds soonest, with its reports in `out`.
    pub fn boxscore(&self, words: &str) -> Ran {
        self.plain(&format!("{words} --profile dev --out out"))
    }

    pub fn cargo(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(env!("CARGO"), words))
    }

    /// Brings the packages that the workspace's own build does not download.
    pub fn fetch(&self) {
        let mut fetch = self.command("cargo", "fetch");
        Ran::of(fetch.env_remove("CARGO_NET_OFFLINE")).expect(0, &[]);
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        let settings = "-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false -c protocol.file.allow=always";
        Ran::of(&mut self.command("git", &format!("{settings} {words}")))
            .expect(0, &[])
            .text
    }

    /// Commits everything but the reports, in a new repository if there is none.
    pub fn commit(&self, message: &str) -> &Project {
        self.write(".gitignore", "out\n");
        self.git("init");
        self.git("add .");
        self.git(&format!("commit -m {message}"));
        self
    }

    pub fn results(&self) -> Results {
        serde_json::from_str(&self.read("out/results.json")).unwrap()
    }

    #[track_caller]
    pub fn scenario(&self, name: &str) -> ScenarioResult {
        self.results()
            .scenarios
            .into_iter()
            .find(|scenario| scenario.name == name)
            .unwrap()
    }
}

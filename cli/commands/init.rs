//! `cargo boxscore init`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use boxscore_builder::{Options, Project};
use boxscore_host::{files, terminal};
use clap::Args;
use toml_edit::{DocumentMut, InlineTable, Item, Table, Value, value};

use crate::outcome::Outcome;

const NAME: &str = "allocs";
const SUITE: &str = include_str!("first_suite.rs.txt");

#[derive(Args)]
pub struct Init {
    /// The package to add the suite to
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

pub fn run(args: &Init) -> Result<Outcome> {
    let cargo = Options {
        package: Vec::from_iter(args.package.clone()),
        manifest_path: args.manifest_path.clone(),
        ..Options::default()
    };
    let project = Project::open(&cargo)?;
    let [package] = project.selected()?[..] else {
        bail!("the workspace has several packages. Choose one with -p")
    };
    let manifest = package.manifest_path.as_std_path();
    let suite = manifest
        .with_file_name("benches")
        .join(format!("{NAME}.rs"));
    let mut benches = package.targets.iter().filter(|target| target.is_bench());
    let is_taken = suite.symlink_metadata().is_ok() || benches.any(|bench| bench.name == NAME);
    ensure!(
        !is_taken,
        "{} already has a bench named {NAME}, so nothing was changed. If it is a suite, run `cargo boxscore run`",
        package.name
    );

    let text = std::fs::read_to_string(manifest)?;
    let mut document: DocumentMut = text.parse()?;
    let needs_dependency = !package.dependencies.iter().any(|dependency| {
        dependency.name == "boxscore" && dependency.kind != cargo_metadata::DependencyKind::Build
    });
    if needs_dependency {
        let table = document["dev-dependencies"].or_insert(toml_edit::table());
        table["boxscore"] = value(dependency());
    }
    let bench = Table::from_iter([("name", Value::from(NAME)), ("harness", false.into())]);
    match document["bench"].or_insert(toml_edit::array()) {
        Item::ArrayOfTables(benches) => benches.push(bench),
        other => other
            .as_array_mut()
            .context("`bench` in Cargo.toml is not a list")?
            .push(bench.into_inline_table()),
    }
    let mut edited = document.to_string();
    if text.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    files::write(&suite, SUITE)?;
    files::write(manifest, edited)?;

    terminal::status("Created", suite.display());
    terminal::status(
        "Added",
        format!("the bench {NAME} to {}", manifest.display()),
    );
    if needs_dependency {
        let added = format!("the dev-dependency boxscore = {}", dependency());
        terminal::status("Added", added);
        if dependency().is_inline_table() {
            terminal::say(
                "That path is this machine's. Before you commit, replace it with `git = \"URL\"`.",
            );
        }
    }
    terminal::say("Put your own calls in it, and run `cargo boxscore run`.");
    Ok(Outcome::Passed)
}

/// The `boxscore` dependency for a manifest: the path of the source that this program was built
/// from, if that still exists, or else the published version.
fn dependency() -> Value {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness");
    match harness.to_str().filter(|_| harness.is_dir()) {
        Some(path) => InlineTable::from_iter([("path", path)]).into(),
        None => env!("CARGO_PKG_VERSION").into(),
    }
}

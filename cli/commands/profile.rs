//! `cargo boxscore profile`

use anyhow::{Context, Result, bail, ensure};
use boxscore::runner::{NOT_INSTALLED, PROFILE_VARIABLE};
use cargo_metadata::TargetKind;

use crate::args::Profile;
use crate::cargo::{Flavour, Project};
use crate::output::Folder;
use crate::{Outcome, files, sharing, terminal};

pub fn run(args: &Profile) -> Result<Outcome> {
    let project = Project::open(&args.cargo)?;
    let (kind, name) = match (&args.example, &args.bin) {
        (Some(example), _) => (TargetKind::Example, example.clone()),
        (None, Some(bin)) => (TargetKind::Bin, bin.clone()),
        (None, None) => (TargetKind::Bin, only_binary(&project)?),
    };
    let folder = Folder::open(&args.output, &project.target_folder)?;
    let built = project.build(Flavour::Unmerged, &kind, &[&name])?;
    let [program] = &built[..] else { bail!("{name} is not one program. Choose its package with -p") };

    let scratch = tempfile::tempdir()?;
    let written = scratch.path().join("results.json");
    terminal::status("Running", &name);
    let status = program
        .command(&project)
        .args(&args.arguments)
        .env(PROFILE_VARIABLE, &written)
        .status()
        .context("cannot start it")?;
    ensure!(
        written.exists() || status.code().is_some(),
        "{name} ended with {status}, so it wrote no profile. It must return from `main` or call `process::exit`"
    );
    ensure!(
        written.exists(),
        "{name} wrote no profile. Either boxscore's default features are off, or {NOT_INSTALLED}"
    );
    if !status.success() {
        terminal::status("Ended", format_args!("with {status}"));
    }
    let mut results = files::read_results(&written)?;
    results.build = project.describe(results.build, "release");
    results
        .scenarios
        .iter_mut()
        .for_each(|whole| (whole.name, whole.suite) = (name.clone(), format!("{}/{name}", program.package)));
    sharing::finish(&mut results, project.root());
    folder.publish(&results)
}

fn only_binary(project: &Project) -> Result<String> {
    let packages = project.selected()?;
    let names: Vec<_> = packages
        .iter()
        .flat_map(|package| &package.targets)
        .filter(|target| target.is_bin())
        .map(|target| &target.name)
        .collect();
    match names[..] {
        [only] => Ok(only.clone()),
        _ => bail!("there are {} binaries here. Choose a program with --bin or --example", names.len()),
    }
}

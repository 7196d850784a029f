//! What this process knows about its own source and build.

use std::env;
use std::path::{Path, PathBuf};

use boxscore_runtime::os::{files, objects};
use boxscore_symbols::{Built, Reader, Workspace, probe};
use toml::de::{DeTable, DeValue};

/// Makes the `Reader` that turns this program's own recorded addresses into types and lines.
pub(crate) fn reader() -> Reader {
    let root = root();
    let is_unoptimised = !cfg!(optimised) && !root.as_deref().is_some_and(optimises_some_packages);
    let built = if cfg!(boxscore_unmerged) {
        Built::ByBoxscore
    } else if is_unoptimised {
        Built::Unmerged
    } else {
        Built::Optimised
    };
    let workspace = Workspace {
        root,
        built,
        ..Workspace::default()
    };
    let mut reader = Reader::new(workspace, map_loaded);
    if let Some(file) = objects::own_program() {
        reader = reader.with_program_file(file.into());
    }
    if built != Built::Optimised {
        boxscore_runtime::record_aside(probe::allocate).with(|recording| reader.prove(recording));
    }
    reader
}

#[allow(unsafe_code)]
fn map_loaded(file: &std::fs::File) -> std::io::Result<&'static [u8]> {
    // SAFETY: the reader maps only the code that this process runs, and its debug information.
    // The loader relies on those files in the same way.
    unsafe { files::map_for_reading(file) }
}

/// The workspace's root: the nearest folder with a `Cargo.lock`, from the package's folder up.
/// `None` if there is none, or if cargo did not start this process.
fn root() -> Option<PathBuf> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    let root = package
        .ancestors()
        .find(|folder| folder.join("Cargo.lock").is_file());
    root.map(PathBuf::from)
}

/// Whether a `[profile.*.package]` override may optimise some crates of this build, even though
/// boxscore itself was compiled without optimisation.
fn optimises_some_packages(root: &Path) -> bool {
    let folders = root.ancestors().map(|folder| folder.join(".cargo"));
    let folders = folders.chain(env::var_os("CARGO_HOME").map(PathBuf::from));
    let configs =
        folders.flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name)));
    let files = configs.chain([root.join("Cargo.toml")]);
    let mut texts = files.filter_map(|file| std::fs::read_to_string(file).ok());
    texts.any(|text| has_optimising_override(&text))
}

/// Whether this TOML may optimise some packages in any profile but `release` and `bench`. In doubt
/// this returns true. The only cost is that types are then labelled "likely" even if they are
/// exact.
fn has_optimising_override(text: &str) -> bool {
    let Ok(document) = DeTable::parse(text) else {
        return true;
    };
    let document = DeValue::Table(document.into_inner());
    entries_under(&document, "profile")
        .filter(|(name, _)| !matches!(*name, "release" | "bench"))
        .any(|(_, profile)| {
            // An override may also keep boxscore unoptimised, in a profile that optimises the rest.
            let mut overrides = entries_under(profile, "package");
            overrides.any(|(_, package)| optimises(package) || optimises(profile))
        })
}

fn optimises(settings: &DeValue<'_>) -> bool {
    let level = settings.get("opt-level").map(|level| level.get_ref());
    level.is_some_and(|level| level.as_integer().map(|number| number.as_str()) != Some("0"))
}

fn entries_under<'a>(
    table: &'a DeValue<'a>,
    key: &str,
) -> impl Iterator<Item = (&'a str, &'a DeValue<'a>)> + use<'a> {
    let inner = table.get(key).and_then(|value| value.get_ref().as_table());
    inner
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.get_ref().as_ref(), value.get_ref()))
}

#[cfg(test)]
mod tests {
    use super::has_optimising_override;

    #[test]
    fn an_override_is_found_however_it_is_written() {
        for text in [
            "[profile.dev.package.\"*\"]\nopt-level = 2",
            "[profile]\r\ntest.package.app.opt-level = \"s\"\r\n",
            "[profile.dev]\npackage = { app = { opt-level = 1 } }",
            "[profile.dev]\nopt-level = 2\npackage.\"*\".opt-level = 0",
        ] {
            assert!(has_optimising_override(text), "{text}");
        }
        for text in [
            "# [profile.dev.package.app]\n[package]\nname = \"opt-level\"",
            "[profile.dev.package.app]\ndebug = false\nopt-level = 0",
            "[profile.release.package.app]\nopt-level = 1",
        ] {
            assert!(!has_optimising_override(text), "{text}");
        }
    }
}

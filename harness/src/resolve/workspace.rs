//! Tells the user's own files from libraries', and names both without this machine's folders.

use std::env;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Own,
    /// `core`, `alloc`, `std`, and hashbrown, which is std's hash table.
    Std,
    Library,
    Boxscore,
}

/// `cargo boxscore` sets this to the workspace's folder.
pub(crate) const ROOT_VARIABLE: &str = "BOXSCORE_ROOT";

pub(crate) struct Workspace {
    /// With forward slashes, and one at the end.
    root: Option<String>,
    /// No two functions or branches in the build were merged, so types and lines are certain.
    pub(super) unmerged: bool,
}

impl Workspace {
    pub(super) fn find() -> Workspace {
        let root = env::var_os(ROOT_VARIABLE).map(PathBuf::from).or_else(|| {
            let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from)?;
            package.ancestors().find(|folder| folder.join("Cargo.lock").is_file()).map(PathBuf::from)
        });
        let unoptimised = !cfg!(optimised) && !root.as_deref().is_some_and(optimises_some_packages);
        Workspace::new(root.as_deref(), unoptimised)
    }

    pub(crate) fn new(root: Option<&Path>, unmerged: bool) -> Workspace {
        let root = root.map(|root| format!("{}/", root.to_string_lossy().replace('\\', "/").trim_end_matches('/')));
        Workspace { root, unmerged: unmerged || cfg!(boxscore_unmerged) }
    }

    pub(super) fn place(&self, path: &str) -> (Home, String) {
        let path = without_dots(path);
        let harness = concat!(env!("CARGO_MANIFEST_DIR"), "/src/").replace('\\', "/");
        if let Some(file) = path.strip_prefix(&harness) {
            return (Home::Boxscore, format!("boxscore/src/{file}"));
        }
        let inside = self.root.as_deref().and_then(|root| path.strip_prefix(root));
        if let Some(foreign) = foreign(&inside.map_or_else(|| path.clone(), |file| format!("./{file}"))) {
            return foreign;
        }
        match inside {
            Some(file) => (Home::Own, file.into()),
            None => {
                let is_own = self.root.is_none() && path.ends_with(".rs");
                (if is_own { Home::Own } else { Home::Library }, tail(&path).into())
            }
        }
    }
}

/// Profile overrides can optimise some crates of a debug build, without boxscore being one of them.
/// Any line that looks like one is enough, since the only cost of doubt is the word "likely".
fn optimises_some_packages(root: &Path) -> bool {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let folders = root.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
    let files =
        folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]).chain([root.join("Cargo.toml")]);
    let is_override = |line: &str| {
        let is_debug_profile =
            line.contains("profile.") && !line.contains("profile.release") && !line.contains("profile.bench");
        line.contains("package") && (is_debug_profile || line.contains("opt-level"))
    };
    files.filter_map(|file| std::fs::read_to_string(file).ok()).any(|text| text.lines().any(is_override))
}

/// Recognises the folders that rustc and cargo keep other people's code in.
fn foreign(path: &str) -> Option<(Home, String)> {
    // What follows `marker`, if that starts with a folder whose name ends in a hash.
    let hashed = |marker: &str| {
        let rest = path.rsplit_once(marker)?.1;
        let (folder, inside) = rest.split_once('/')?;
        let hash = folder.rsplit('-').next()?;
        (hash.len() >= 16 && hash.chars().all(|digit| digit.is_ascii_hexdigit())).then_some((rest, inside))
    };
    let installed = path.split_once("/rustlib/src/rust/library/").map(|(_, file)| file);
    if let Some(file) = installed.or_else(|| hashed("/rustc/")?.1.strip_prefix("library/")) {
        return Some((Home::Std, file.into()));
    }
    let file = (hashed("/registry/src/").map(|(_, inside)| inside))
        .or_else(|| Some(hashed("/git/checkouts/")?.0))
        .or_else(|| Some(hashed("/build/").filter(|(_, inside)| inside.starts_with("out/"))?.0))
        .or_else(|| path.strip_prefix("/rust/deps/"))
        .or_else(|| path.strip_prefix("./vendor/"))?;
    Some((if file.starts_with("hashbrown") { Home::Std } else { Home::Library }, file.into()))
}

/// From `src/`, if there is one, or else the file's name alone: a folder could name a person.
fn tail(path: &str) -> &str {
    &path[path.rfind("/src/").or_else(|| path.rfind('/')).map_or(0, |slash| slash + 1)..]
}

fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']).filter(|&part| part != ".") {
        if part == ".." && parts.last().is_some_and(|&last| last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_folder_of_the_machine_is_kept() {
        let workspace = Workspace::new(Some(Path::new("/home/ada/app")), true);
        for (path, home, file) in [
            ("/home/ada/app/benches/../src/a.rs", Home::Own, "src/a.rs"),
            ("/home/ada/app2/src/a.rs", Home::Library, "src/a.rs"),
            ("/home/ada/app/registry/src/store/mod.rs", Home::Own, "registry/src/store/mod.rs"),
            ("/home/ada/app/rust/deps/build/x/out/a.rs", Home::Own, "rust/deps/build/x/out/a.rs"),
            ("/rust/deps/hashbrown-0.16.1/src/map.rs", Home::Std, "hashbrown-0.16.1/src/map.rs"),
            ("/home/ada/note.rs", Home::Library, "note.rs"),
            ("/rustc/0123456789abcdef/library/alloc/src/boxed.rs", Home::Std, "alloc/src/boxed.rs"),
            ("/home/ada/.rustup/x/lib/rustlib/src/rust/library/alloc/src/rc.rs", Home::Std, "alloc/src/rc.rs"),
            (
                "/home/ada/.cargo/registry/src/index-0123456789abcdef/regex-1.0.0/src/lib.rs",
                Home::Library,
                "regex-1.0.0/src/lib.rs",
            ),
            (
                "/home/ada/app/.cargo/registry/src/index-0123456789abcdef/regex-1.0.0/src/lib.rs",
                Home::Library,
                "regex-1.0.0/src/lib.rs",
            ),
            (
                "/home/ada/app/target/debug/build/app-0123456789abcdef/out/made.rs",
                Home::Library,
                "app-0123456789abcdef/out/made.rs",
            ),
        ] {
            assert_eq!(workspace.place(path), (home, file.into()), "{path}");
        }
    }
}

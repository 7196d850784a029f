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
        if let Some(foreign) = foreign(&format!("/{}", inside.unwrap_or(&path))) {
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
fn optimises_some_packages(root: &Path) -> bool {
    let texts =
        ["Cargo.toml", ".cargo/config.toml"].map(|file| std::fs::read_to_string(root.join(file)).unwrap_or_default());
    texts.iter().any(|text| text.contains("profile.dev.package") || text.contains("profile.test.package"))
}

/// Recognises the folders that rustc and cargo keep other people's code in.
fn foreign(path: &str) -> Option<(Home, String)> {
    let after = |marker: &str, folders: usize| path.split_once(marker)?.1.splitn(folders + 1, '/').nth(folders);
    let std = after("/rustlib/src/rust/library/", 0).or_else(|| after("/rustc/", 1)?.strip_prefix("library/"));
    if let Some(file) = std.or_else(|| after("/rustc/", 1)?.strip_prefix("src/library/")) {
        return Some((Home::Std, file.into()));
    }
    let file = after("/registry/src/", 1)
        .or_else(|| after("/rust/deps/", 0))
        .or_else(|| after("/git/checkouts/", 0))
        .or_else(|| path.strip_prefix("/vendor/"))
        .or_else(|| after("/build/", 0).filter(|file| file.split('/').nth(1) == Some("out")))?;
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
            ("/home/ada/note.rs", Home::Library, "note.rs"),
            ("/rustc/0123abc/library/alloc/src/boxed.rs", Home::Std, "alloc/src/boxed.rs"),
            ("/home/ada/.rustup/x/lib/rustlib/src/rust/library/alloc/src/rc.rs", Home::Std, "alloc/src/rc.rs"),
            ("/home/ada/.cargo/registry/src/index-1/regex-1.0.0/src/lib.rs", Home::Library, "regex-1.0.0/src/lib.rs"),
            (
                "/home/ada/app/.cargo/registry/src/index-1/regex-1.0.0/src/lib.rs",
                Home::Library,
                "regex-1.0.0/src/lib.rs",
            ),
            ("/home/ada/app/target/debug/build/app-12/out/made.rs", Home::Library, "app-12/out/made.rs"),
        ] {
            assert_eq!(workspace.place(path), (home, file.into()), "{path}");
        }
    }
}

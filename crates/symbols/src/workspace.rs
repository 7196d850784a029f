//! Decides whether a source file is the user's own, std's or a library's, and shortens its path so
//! that it shows none of this machine's folders.

use std::path::{Path, PathBuf};

/// Whose code a file or a function is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Own,
    /// `core`, `alloc`, `std`, and hashbrown, which is std's hash table.
    Std,
    #[default]
    Library,
    Boxscore,
}

/// What is known about the recorded program's source and build.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    /// The folder of the user's own files. `None` means the folder where the program was compiled.
    pub root: Option<PathBuf>,
    /// The folders that build scripts wrote code into.
    pub generated: Vec<PathBuf>,
    /// How the program was built.
    pub built: Built,
    /// Whether the [`probe`](crate::probe) has shown that types read correctly with the program's
    /// std. If not, they are only reported as likely.
    pub is_proved: bool,
}

impl Workspace {
    /// Converts a path in the debug information into a path relative to the workspace's root.
    /// `None` if the file is not the user's own.
    pub fn own_file(&self, path: &str) -> Option<String> {
        let (home, file) = Roots::new(self, None).place(path);
        (home == Home::Own).then_some(file)
    }

    pub(crate) fn has_certain_types(&self) -> bool {
        self.built != Built::Optimised && self.is_proved
    }
}

/// How the program was built, which decides how far its types and lines can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Built {
    /// Identical functions or branches may have been merged.
    #[default]
    Optimised,
    /// The optimiser has not merged identical functions or branches, as in a debug build.
    Unmerged,
    /// Built by `cargo boxscore`: identical code is kept apart, and each call names its callee, so
    /// the frames that tail calls removed can be found.
    ByBoxscore,
}

/// The names that the workspace's folder has in a program's debug information.
pub(crate) struct Roots {
    /// The folder's names, each with forward slashes and a final slash. An empty name matches
    /// relative paths.
    names: Vec<String>,
    /// Where the user's files are on this machine.
    real: Option<PathBuf>,
    /// The folders that build scripts wrote code into. Each has forward slashes and ends in a
    /// slash, so that it can be stripped from the start of a file's path.
    generated: Vec<String>,
}

impl Roots {
    /// `compiled_in` is the folder that the debug information names. It differs from the
    /// workspace's root if that is behind a link, or if `--remap-path-prefix` was used.
    pub(crate) fn new(workspace: &Workspace, compiled_in: Option<&str>) -> Roots {
        // If only std has debug information, `compiled_in` is std's folder and not the user's, so
        // it is ignored.
        let compiled_in = compiled_in.filter(|folder| !folder.starts_with("/rustc/"));
        let root = workspace.root.iter().map(PathBuf::as_path);
        let folders = Vec::from_iter(root.chain(compiled_in.map(Path::new)));
        Roots {
            names: folders.iter().map(as_prefix).collect(),
            real: folders.first().map(PathBuf::from),
            generated: workspace.generated.iter().map(as_prefix).collect(),
        }
    }

    /// Whose file this is, and its name without this machine's folders.
    pub(crate) fn place(&self, path: &str) -> (Home, String) {
        // In a PDB, a path relative to the workspace starts with a backslash.
        let with_no_folder = path.strip_prefix('\\').map(without_dots);
        let is_there = |file: &String| self.locate(file).is_some_and(|path| path.is_file());
        if let Some(file) = with_no_folder.filter(|file| !file.starts_with('/') && is_there(file)) {
            return (Home::Own, file);
        }
        let path = without_dots(path);
        if let Some(file) = self.generated.iter().find_map(|it| path.strip_prefix(it)) {
            return (Home::Library, format!("out/{file}"));
        }
        let mut insides = self.names.iter().filter_map(|root| path.strip_prefix(root));
        let inside = insides.find(|file| !file.starts_with('/'));
        let relative = inside.map(|file| format!("./{file}"));
        if let Some(foreign) = foreign(relative.as_deref().unwrap_or(&path)) {
            return foreign;
        }
        match inside {
            Some(file) if !self.is_lookalike(&path, file) => (Home::Own, file.into()),
            None if self.names.is_empty() && path.ends_with(".rs") => {
                (Home::Own, tail(&path).into())
            }
            _ => (Home::Library, tail(&path).into()),
        }
    }

    /// Whether a relative path only looks like one of the user's files. If every prefix is remapped
    /// to nothing, a library's paths are relative too, so the file must exist under the root.
    fn is_lookalike(&self, path: &str, file: &str) -> bool {
        let lacks_it = |root: &Path| root.is_dir() && !root.join(file).exists();
        path == file && self.real.as_deref().is_some_and(lacks_it)
    }

    /// The path on this machine of a file that [`place`](Self::place) classified as the user's own.
    pub(crate) fn locate(&self, file: &str) -> Option<PathBuf> {
        Some(self.real.as_ref()?.join(file))
    }
}

fn as_prefix(folder: impl AsRef<Path>) -> String {
    match without_dots(&folder.as_ref().to_string_lossy()).trim_end_matches('/') {
        "" => String::new(),
        folder => format!("{folder}/"),
    }
}

/// Whose file `path` is, and its short name, if it is in a folder where rustc or cargo keeps other
/// people's code.
fn foreign(path: &str) -> Option<(Home, String)> {
    if let Some((_, file)) = path.split_once("/rustlib/src/rust/library/") {
        return Some((Home::Std, file.into()));
    }
    if let Some((_, inside)) = in_hashed_folder(path, "/rustc/") {
        let file = inside.strip_prefix("library/").unwrap_or(inside);
        return Some((Home::Std, file.into()));
    }
    match library_file(path)? {
        file if file.starts_with("hashbrown") => Some((Home::Std, file.into())),
        file => Some((Home::Library, file.into())),
    }
}

/// The path of a library's file, from the library's own folder on. `None` if `path` is in none of
/// the folders where libraries are kept.
fn library_file(path: &str) -> Option<&str> {
    if let Some((_, inside)) = in_hashed_folder(path, "/registry/src/") {
        return Some(inside);
    }
    if let Some((whole, _)) = in_hashed_folder(path, "/git/checkouts/") {
        return Some(whole);
    }
    // Cargo's `trim-paths` keeps the registry's hashed folder, and puts it under this parent.
    if let Some((_, inside)) = in_hashed_folder(path, "/cargo/registry/") {
        return Some(inside);
    }
    // A build script's folder that cargo has not reported is known by its shape: it is called
    // `out`, and its parent's name ends in a hash.
    let mut outs = path.match_indices("/out/");
    if let Some((slash, _)) = outs.find(|&(slash, _)| ends_in_hash(&path[..slash])) {
        return Some(&path[slash + 1..]);
    }
    path.strip_prefix("/rust/deps/")
        .or_else(|| path.strip_prefix("./vendor/"))
}

/// If `marker` is followed by a folder whose name ends in a hash, returns the rest of `path` with
/// that folder and without it.
fn in_hashed_folder<'a>(path: &'a str, marker: &str) -> Option<(&'a str, &'a str)> {
    let (_, whole) = path.rsplit_once(marker)?;
    let (folder, inside) = whole.split_once('/')?;
    ends_in_hash(folder).then_some((whole, inside))
}

fn ends_in_hash(folder: &str) -> bool {
    let hash = folder.rsplit(['-', '/']).next().unwrap_or_default();
    hash.len() >= 16 && hash.chars().all(|digit| digit.is_ascii_hexdigit())
}

/// The end of a path: from `src/` if it has that, or else only the file's name. The earlier folders
/// are dropped because they could contain a person's name.
fn tail(path: &str) -> &str {
    let slash = path.rfind("/src/").or_else(|| path.rfind('/'));
    slash.map_or(path, |slash| &path[slash + 1..])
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
        let workspace = Workspace {
            root: Some("/home/ada/app".into()),
            generated: vec!["/home/ada/app/any/layout".into()],
            ..Workspace::default()
        };
        let roots = Roots::new(&workspace, Some("/remapped"));
        for (path, home, file) in [
            ("/home/ada/app/benches/../src/a.rs", Home::Own, "src/a.rs"),
            ("/remapped/src/a.rs", Home::Own, "src/a.rs"),
            ("/home/ada/app2/src/a.rs", Home::Library, "src/a.rs"),
            (
                "/home/ada/app/registry/src/store/mod.rs",
                Home::Own,
                "registry/src/store/mod.rs",
            ),
            (
                "/home/ada/app/rust/deps/build/x/out/a.rs",
                Home::Own,
                "rust/deps/build/x/out/a.rs",
            ),
            (
                "/rust/deps/hashbrown-0.16.1/src/map.rs",
                Home::Std,
                "hashbrown-0.16.1/src/map.rs",
            ),
            ("/home/ada/note.rs", Home::Library, "note.rs"),
            (
                "/rustc/0123456789abcdef/library/alloc/src/boxed.rs",
                Home::Std,
                "alloc/src/boxed.rs",
            ),
            (
                "/home/ada/.rustup/x/lib/rustlib/src/rust/library/alloc/src/rc.rs",
                Home::Std,
                "alloc/src/rc.rs",
            ),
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
                "out/made.rs",
            ),
            (
                "/home/ada/app/target/debug/build/app/0123456789abcdef/out/made.rs",
                Home::Library,
                "out/made.rs",
            ),
            (
                "/home/ada/app/any/layout/made.rs",
                Home::Library,
                "out/made.rs",
            ),
            (
                "/cargo/registry/0123456789abcdef/regex-1.0.0/src/lib.rs",
                Home::Library,
                "regex-1.0.0/src/lib.rs",
            ),
        ] {
            assert_eq!(roots.place(path), (home, file.into()), "{path}");
        }
    }
}

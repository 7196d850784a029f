//! Sorts all the files of one version of a workspace into the product's and the tests'.
//!
//! The product is the code of a library or a program that is compiled without `cfg(test)`. When in
//! doubt, a file counts as the product's, so that a change to it is still checked.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use crate::scan::{Module, Scan};

/// A member of the workspace.
#[derive(Clone, Debug, Default)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// The folder of its manifest.
    pub folder: PathBuf,
    /// The root file of each of its targets, such as `src/lib.rs`, and what that target is for.
    pub roots: Vec<(PathBuf, Role)>,
}

/// What some code is for. A file that is used in several ways gets the first variant that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A library or a program.
    Product,
    /// A build script, a procedural macro or an example. A change to it counts as a change to the
    /// product, but its lines are not expected to run in a test.
    Tool,
    /// A test, a benchmark, or a helper of one.
    Test,
    /// A statement under `cfg(test)`, inside a function of the product's.
    Aside,
}

/// Gives the text of a file, or `None` if there is no such file.
pub type Read<'a> = &'a (dyn Fn(&Path) -> Option<String> + Sync);

/// Sorts files into product and tests. It caches each scan, since versions share most files.
#[derive(Default)]
pub struct Scanner(Mutex<HashMap<Scanned, Option<Arc<Scan>>>>);

/// A key of the scan cache: a file's text, and the test-making macros that the text mentions.
type Scanned = (String, BTreeSet<String>);

/// The files of one version of a workspace, each with what it is for, such as product or test.
///
/// ```
/// use boxscore_source::{Package, Role, Scanner};
///
/// let roots = vec![("app/src/lib.rs".into(), Role::Product)];
/// let package = Package { name: "app".into(), folder: "app".into(), roots };
/// let read = |_: &_| Some("fn work() {}\n#[test] fn works() {}".into());
/// let sources = Scanner::default().sort(vec![package], &read);
/// assert_eq!(sources.role_at("app/src/lib.rs".as_ref(), 2), Role::Test);
/// ```
pub struct Sources {
    pub(crate) packages: Vec<Package>,
    /// Each Rust file that a target's modules lead to, with what it is for and its scan.
    pub(crate) modules: HashMap<PathBuf, (Role, Arc<Scan>)>,
    /// The file and folder names that string literals mention: at index 0 those in the product's
    /// code, and at index 1 those in test code.
    names: [HashSet<String>; 2],
}

/// A file that may hold a module: a target's root, or a candidate for a `mod name;`.
struct Declared {
    path: PathBuf,
    role: Role,
    /// Whether the files of its submodules lie beside it, as for `lib.rs` and `mod.rs`.
    owns_folder: bool,
}

impl Scanner {
    /// Finds out what each file is for, by following the packages' modules from their root files.
    pub fn sort(&self, packages: Vec<Package>, read: Read<'_>) -> Sources {
        let mut modules = self.follow_modules(&packages, &BTreeSet::new(), read);
        // A macro that expands to tests may be defined in one file and used in any other. So if the
        // product defines such macros, the files are scanned again with their names known.
        let of_product = modules.values().filter(|(role, _)| *role != Role::Test);
        let macros =
            BTreeSet::from_iter(of_product.flat_map(|(_, scan)| scan.test_macros.iter().cloned()));
        if !macros.is_empty() {
            modules = self.follow_modules(&packages, &macros, read);
        }
        let mut names = [HashSet::new(), HashSet::new()];
        for (role, scan) in modules.values() {
            names[usize::from(*role == Role::Test)].extend(scan.of_product.names.iter().cloned());
            names[1].extend(scan.of_tests.names.iter().cloned());
        }
        Sources {
            packages,
            modules,
            names,
        }
    }

    fn follow_modules(
        &self,
        packages: &[Package],
        macros: &BTreeSet<String>,
        read: Read<'_>,
    ) -> HashMap<PathBuf, (Role, Arc<Scan>)> {
        let roots = packages.iter().flat_map(|package| &package.roots);
        let mut waiting = Vec::from_iter(roots.map(|(path, role)| Declared {
            path: without_dots(path),
            role: *role,
            owns_folder: true,
        }));
        let mut found = HashMap::new();
        while let Some(role) = waiting.iter().map(|file| file.role).min() {
            let mut files = Vec::from_iter(waiting.extract_if(.., |file| file.role == role));
            files.retain(|file| !found.contains_key(&file.path));
            let scan = |file: Declared| Some((self.scan(read(&file.path)?, macros)?, file));
            for (scan, mut file) in files.into_par_iter().filter_map(scan).collect::<Vec<_>>() {
                if scan.is_all_tests {
                    file.role = Role::Test;
                }
                for module in &scan.modules {
                    waiting.extend(file.candidates(module));
                }
                found.insert(file.path, (file.role, scan));
            }
        }
        found
    }

    fn scan(&self, text: String, macros: &BTreeSet<String>) -> Option<Arc<Scan>> {
        let used = BTreeSet::from_iter(macros.iter().filter(|name| text.contains(*name)).cloned());
        let known = || self.0.lock().expect("no holder panics");
        let key = (text, used);
        if let Some(scan) = known().get(&key) {
            return scan.clone();
        }
        let scan = Scan::of(&key.0, &key.1).map(Arc::new);
        known().insert(key, scan.clone());
        scan
    }
}

impl Declared {
    /// The files that rustc would try for one of this file's modules.
    fn candidates(&self, module: &Module) -> Vec<Declared> {
        let beside = self.path.with_file_name("");
        let mut folder = if self.owns_folder {
            beside.clone()
        } else {
            self.path.with_extension("")
        };
        folder.extend(&module.parents);
        let start = if module.parents.is_empty() {
            &beside
        } else {
            &folder
        };
        let named = module.paths.iter().map(|path| (start.join(path), true));
        let usual = [
            (folder.join(format!("{}.rs", module.name)), false),
            (folder.join(&module.name).join("mod.rs"), true),
        ];
        let declared = |(path, owns_folder): (PathBuf, bool)| Declared {
            path: without_dots(&path),
            role: if module.is_for_tests {
                Role::Test
            } else {
                self.role
            },
            owns_folder,
        };
        named.chain(usual).map(declared).collect()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || !plain.pop() {
            plain.push(component);
        }
    }
    plain
}

impl Sources {
    /// What the code on a line is for: the product, a tool, a test, or a test-only statement inside
    /// a function of the product (`Role::Aside`).
    pub fn role_at(&self, file: &Path, line: u32) -> Role {
        let Some((role, scan)) = self.modules.get(file) else {
            return self.role_of(file);
        };
        match scan.test_code_at(line).filter(|_| *role != Role::Test) {
            Some(code) if code.is_in_function => Role::Aside,
            Some(_) => Role::Test,
            None => *role,
        }
    }

    /// Whether any function of the product has a test-only statement, which is a [`Role::Aside`].
    pub fn has_asides(&self) -> bool {
        let mut of_product = self
            .modules
            .values()
            .filter(|(role, _)| *role == Role::Product);
        of_product.any(|(_, scan)| scan.tests.iter().any(|code| code.is_in_function))
    }

    /// What a whole file is for: the product, a tool or a test. The file may be data.
    pub fn role_of(&self, file: &Path) -> Role {
        match self.modules.get(file) {
            Some(&(role, _)) => role,
            None if self.is_data_of_tests(file) => Role::Test,
            None => Role::Product,
        }
    }

    /// Whether a file that is not a Rust module, such as a data file, belongs to the tests. It does
    /// not if a string literal in the product mentions the file's name. It does if it is a `.snap`
    /// file or lies in a folder such as `tests` or `fixtures`. For other data, the last component
    /// of its path that any string literal mentions decides: the file belongs to the tests if only
    /// test code mentions that component.
    fn is_data_of_tests(&self, file: &Path) -> bool {
        const OF_TARGETS: [&str; 2] = ["tests", "benches"];
        const OF_DATA: [&str; 5] = [
            "fixtures",
            "snapshots",
            "testdata",
            "test-data",
            "test_data",
        ];
        const OF_CARGO: [&str; 3] = ["Cargo.toml", "Cargo.lock", ".cargo"];

        // The folders above a package say nothing about its files, even if one is called `tests`.
        let package = self.package_of(file);
        let folders = self.packages.iter().map(|package| &package.folder);
        let above = match package {
            Some(package) => Some(package.folder.iter().count()),
            None => folders.map(|folder| common_length(folder, file)).max(),
        };
        let names = file.iter().skip(above.unwrap_or(0));
        let names = Vec::from_iter(names.filter_map(|name| name.to_str()));
        let has_any = |known: &[&str]| names.iter().any(|name| known.contains(name));
        let [of_product, of_tests] = &self.names;

        match (names.first(), names.last()) {
            (_, Some(&name)) if of_product.contains(name) => false,
            (Some(first), _) if package.is_some() && OF_TARGETS.contains(first) => true,
            // A `.rs` file that no `mod` declaration leads to may still be the product's: a macro
            // may declare the module, or its package may be outside the workspace.
            (_, Some(name)) if name.ends_with(".rs") || has_any(&OF_CARGO) => false,
            _ if has_any(&OF_TARGETS) || has_any(&OF_DATA) => true,
            _ if names.iter().any(|name| name.ends_with(".snap")) => true,
            _ => {
                let is_named = |name: &&str| of_product.contains(*name) || of_tests.contains(*name);
                let nearest = names.into_iter().rfind(is_named);
                nearest.is_some_and(|name| !of_product.contains(name))
            }
        }
    }

    pub(crate) fn package_of(&self, file: &Path) -> Option<&Package> {
        let holders = self
            .packages
            .iter()
            .filter(|package| file.starts_with(&package.folder));
        holders.max_by_key(|package| package.folder.as_os_str().len())
    }

    /// The `text` of `file` with its test code blanked out, so that every line stays where it is.
    /// The result is empty if the whole file is the tests'.
    pub fn product_in(&self, file: &Path, text: &str) -> String {
        match self.modules.get(file) {
            _ if self.role_of(file) == Role::Test => String::new(),
            Some((_, scan)) => scan.without_tests(text),
            None => text.into(),
        }
    }
}

fn common_length(one: &Path, other: &Path) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

//! Inside each package, imports flow one way. Cargo sees to that between packages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The folder of each package's code.
fn roots() -> Vec<PathBuf> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let outer = ["harness", "reports", "scenarios"].map(|name| top.join(name));
    let packages = entries(&top.join("crates")).into_iter().chain(outer);
    let libraries = packages.map(|package| package.join("src"));
    libraries.chain([top.join("cli")]).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The code of a module and all inside it, each with its depth. Tests and comments may look anywhere.
fn code_of(module: &Path, depth: usize) -> Vec<(usize, String)> {
    if module.is_dir() {
        let inner = |path: &PathBuf| code_of(path, depth + usize::from(!path.ends_with("mod.rs")));
        return entries(module).iter().flat_map(inner).collect();
    }
    let name = module.to_str().unwrap();
    if !name.ends_with(".rs") || name.ends_with("tests.rs") {
        return Vec::new();
    }
    let text = fs::read_to_string(module).unwrap();
    let code = text.split("mod tests {").next().unwrap();
    let lines = code.lines().map(str::trim);
    vec![(
        depth,
        lines.filter(|line| !line.starts_with("//")).collect(),
    )]
}

/// The first word of each path that follows `prefix`, as `a` and `c` in `prefix{a::b, c}`.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let mut depth = 0;
        let mut starts = vec![0];
        for (at, character) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => starts.push(at + 1),
                _ => {}
            }
        }
        for start in starts {
            let mut words = rest[start..]
                .trim()
                .split(|c: char| !c.is_alphanumeric() && c != '_');
            names.extend(words.next().map(String::from));
        }
    }
    names
}

/// Checks the modules in `folder`, whose own path is `path`, and those further in.
fn check(folder: &Path, path: &str) {
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for module in entries(folder) {
        let name = module.file_stem().unwrap().to_str().unwrap();
        let used = imports.entry(name.into()).or_default();
        for (depth, code) in code_of(&module, 1) {
            used.extend(names_after(path, &code));
            used.extend(names_after(&"super::".repeat(depth), &code));
        }
        used.remove(name);
        if module.is_dir() {
            check(&module, &format!("{path}{name}::"));
        }
    }
    // Take away each module that imports none that is left. A circle stays.
    loop {
        let left: BTreeSet<_> = imports.keys().cloned().collect();
        imports.retain(|_, used| !used.is_disjoint(&left));
        if imports.len() == left.len() {
            break;
        }
    }
    assert!(imports.is_empty(), "a circle in {folder:?}: {imports:#?}");
}

#[test]
fn no_modules_import_each_other() {
    for root in roots() {
        check(&root, "crate::");
    }
}

#[test]
fn each_path_of_a_list_is_seen() {
    let names = names_after("crate::", "use crate::{a::{x, y}, b}; crate::c::z()");
    assert_eq!(names, ["", "a", "b", "c"]);
}

//! Which files are the tests', and how they are put beside other code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use boxscore_source::{Edit, Package, Role, Scanner, Side, Touched, blend, touched};

type Files = BTreeMap<PathBuf, String>;

const LIBRARY: &str =
    "mod parse;\n#[cfg(test)] mod checks;\nfn page() { read(\"views/page.txt\") }\n";

fn base() -> Files {
    let files = [
        ("Cargo.toml", "[package]\nname = \"app\"\n"),
        ("src/lib.rs", LIBRARY),
        (
            "src/parse.rs",
            "fn parse() {}\n#[test] fn old() { read(\"samples/*.txt\") }\n",
        ),
        ("src/checks.rs", "fn helper() {}"),
        ("src/made_by_a_macro.rs", "fn shipped() {}"),
        (
            "tests/all.rs",
            "#[test] fn all() { read(\"views/page.txt\") }",
        ),
        ("tests/in.txt", "1"),
        ("samples/a.txt", "1"),
        ("src/snapshots/a.snap", "1"),
        ("views/page.txt", "1"),
        ("README.md", "1"),
    ];
    files
        .map(|(name, text)| (Path::new("/app").join(name), text.into()))
        .into()
}

fn with(mut files: Files, name: &str, text: &str) -> Files {
    files.insert(Path::new("/app").join(name), text.into());
    files
}

/// What the change touched, and the new code with the old tests.
fn compared(old: &Files, new: &Files) -> (Touched, Files) {
    let readers = [old, new].map(|files| move |path: &Path| files.get(path).cloned());
    let havers = [old, new].map(|files| move |path: &Path| files.contains_key(path));
    let sources = [0, 1].map(|index| {
        let files = [old, new][index];
        let folder = files
            .keys()
            .find(|path| path.ends_with("Cargo.toml"))
            .unwrap()
            .with_file_name("");
        let roots = vec![
            (folder.join("src/lib.rs"), Role::Product),
            (folder.join("tests/all.rs"), Role::Test),
        ];
        Scanner::default().sort(
            vec![Package {
                name: "app".into(),
                folder,
                roots,
            }],
            &readers[index],
        )
    });
    let sides = [0, 1].map(|index| Side {
        sources: &sources[index],
        has: &havers[index],
        read: &readers[index],
    });
    let differing = BTreeSet::from_iter(
        old.keys()
            .chain(new.keys())
            .filter(|path| old.get(*path) != new.get(*path))
            .cloned(),
    );
    let mut blended = new.clone();
    for edit in blend(sides[1], sides[0], &differing) {
        match edit {
            Edit::Write(path, text) => blended.insert(path, text),
            Edit::Take(path, from) if old.contains_key(&from) => {
                blended.insert(path, old[&from].clone())
            }
            Edit::Take(path, _) => blended.remove(&path),
        };
    }
    (touched(sides, &differing), blended)
}

#[test]
fn each_file_is_the_products_or_the_tests() {
    let of_tests = [
        "src/checks.rs",
        "tests/all.rs",
        "tests/new.rs",
        "tests/in.txt",
        "samples/a.txt",
        "src/snapshots/a.snap",
    ];
    for name in of_tests {
        let (found, blended) = compared(&base(), &with(base(), name, "fn other() {}"));
        assert_eq!(
            (found.product, found.tests, blended),
            (false, true, base()),
            "{name}"
        );
    }
    for name in [
        "src/made_by_a_macro.rs",
        "views/page.txt",
        "README.md",
        "Cargo.lock",
    ] {
        let new = with(base(), name, "fn other() {}");
        let (found, blended) = compared(&base(), &new);
        assert_eq!(
            (found.product, found.tests, blended),
            (true, false, new),
            "{name}"
        );
    }
    let commented = with(
        base(),
        "src/lib.rs",
        &format!("//! Words.\n{LIBRARY}// More.\n"),
    );
    assert_eq!(compared(&base(), &commented).0, Touched::default());
}

#[test]
fn old_tests_follow_a_package_to_its_new_folder_and_bring_their_dependencies() {
    let old = with(
        base(),
        "Cargo.toml",
        "[package]\nname = \"app\"\n[dev-dependencies]\ngone = \"1\"\n",
    );
    let new = with(
        with(
            base(),
            "src/parse.rs",
            "fn parse() { more() }\n#[test] fn new() {}\n",
        ),
        "tests/in.txt",
        "2",
    );
    let moved = |(path, text): (PathBuf, String)| {
        (
            Path::new("/moved").join(path.strip_prefix("/app").unwrap()),
            text,
        )
    };
    let (_, blended) = compared(&old, &new.into_iter().map(moved).collect());
    let text = |name: &str| &*blended[&Path::new("/moved").join(name)];
    assert_eq!(
        text("src/parse.rs"),
        "fn parse() { more() }\n#[test] fn old() { read(\"samples/*.txt\") }\n"
    );
    assert_eq!(text("tests/in.txt"), "1");
    assert!(text("Cargo.toml").contains("gone = \"1\""));
}

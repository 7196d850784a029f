//! Whatever happens in the copy, the user's files stay as they were.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use boxscore_replica::Replica;

const NAMES: [&str; 5] = ["a", "b", "data", "fixtures", "gen"];

fn git(folder: &Path, words: &str) {
    let settings = "-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false -c protocol.file.allow=always";
    let words = settings.split(' ').chain(words.split(' '));
    let output = Command::new("git")
        .args(words)
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A folder with the repository `app`, and a target folder beside it.
struct World {
    root: PathBuf,
    app: PathBuf,
    target: tempfile::TempDir,
    _folder: tempfile::TempDir,
}

impl World {
    fn new() -> World {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let app = root.join("app");
        write(&app.join("Cargo.toml"), "");
        git(&app, "init");
        World {
            root,
            app,
            target: tempfile::tempdir().unwrap(),
            _folder: folder,
        }
    }

    fn commit(&self) {
        git(&self.app, "add -A");
        git(&self.app, "commit --allow-empty -m change");
    }

    fn replica(&self, extras: &[PathBuf]) -> Replica {
        Replica::new(&self.app, self.target.path(), extras, || {}).unwrap()
    }
}

/// Every byte and every link under `folder`.
fn contents(folder: &Path, all: &mut BTreeMap<PathBuf, Vec<u8>>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let bytes = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if path.is_dir() => {
                contents(&path, all);
                Vec::new()
            }
            Err(_) => fs::read(&path).unwrap(),
        };
        all.insert(path, bytes);
    }
}

fn any_path(random: &mut fastrand::Rng) -> PathBuf {
    let depth = random.usize(1..=2);
    PathBuf::from_iter((0..depth).map(|_| NAMES[random.usize(..NAMES.len())]))
}

/// Adds files, and links of every sort. Some of them replace what was there.
fn shuffle(world: &World, random: &mut fastrand::Rng) {
    for _ in 0..8 {
        let path = world.app.join(any_path(random));
        if path.parent().unwrap().is_symlink()
            || fs::create_dir_all(path.parent().unwrap()).is_err()
        {
            continue;
        }
        _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        let starts = [
            Path::new(""),
            &world.app,
            &world.root.join("outside"),
            Path::new("../outside"),
            Path::new("../../alias"),
        ];
        match starts.get(random.usize(..2 * starts.len())) {
            Some(start) => symlink(start.join(any_path(random)), path).unwrap(),
            None => fs::write(path, random.u64(..).to_string()).unwrap(),
        }
    }
}

/// Does what a careless test could: it writes and deletes by every relative path.
fn ravage(copy: &Path) {
    for start in ["", "sub", "../outside", "../alias", "../app"] {
        for (first, second) in NAMES
            .iter()
            .flat_map(|first| NAMES.map(|second| (first, second)))
        {
            let folder = copy.join(start).join(first);
            _ = fs::write(folder.join(second).join("new"), "ravaged");
            _ = fs::write(folder.join(second), "ravaged");
            _ = fs::write(&folder, "ravaged");
            _ = fs::remove_file(folder.join(second).join("a"));
        }
    }
    _ = Command::new("git")
        .args(["clean", "-xdff"])
        .current_dir(copy)
        .output();
}

#[test]
fn nothing_that_is_done_in_the_copy_reaches_a_file_of_the_users() {
    for seed in 0..12 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let world = World::new();
        for name in NAMES {
            write(&world.root.join("outside").join(name).join("a"), "outside");
        }
        symlink(&world.app, world.root.join("alias")).unwrap();
        let module = world.root.join("outside/b");
        git(&module, "init");
        git(&module, "add .");
        git(&module, "commit -m module");
        git(&world.app, "submodule add ../outside/b sub");
        shuffle(&world, random);
        world.commit();
        let ignored = NAMES[random.usize(..NAMES.len())];
        git(
            &world.app,
            &format!("rm -r --cached --ignore-unmatch {ignored}"),
        );
        write(&world.app.join(".gitignore"), &format!("/{ignored}\ngen\n"));
        shuffle(&world, random);

        let [mut before, mut after] = [BTreeMap::new(), BTreeMap::new()];
        contents(&world.root, &mut before);
        let replica = world.replica(&[]);
        let (base, work) = (replica.commit("HEAD").unwrap(), replica.working_tree());
        let mut blend = work.clone();
        for path in base.differences(&work) {
            blend.take(&path, &base, &path);
        }
        for tree in [&base, &work, &blend, &base] {
            replica.lay(tree, "any").unwrap();
            assert!(
                replica.path_of(&world.app.join("sub/a")).is_file(),
                "seed {seed}"
            );
            ravage(&replica.path_of(&world.app));
            replica.settle().unwrap();
            replica.reset().unwrap();
        }
        drop(replica);
        contents(&world.root, &mut after);
        assert!(before == after, "seed {seed}");
    }
}

#[test]
fn a_large_ignored_folder_is_named_and_the_setting_copies_it() {
    let world = World::new();
    write(&world.app.join(".gitignore"), "big\ncache\n.env\n");
    world.commit();
    write(&world.app.join(".env"), "secret");
    write(&world.app.join("cache/CACHEDIR.TAG"), "");
    write(&world.app.join("big/small"), "");
    fs::File::create(world.app.join("big/blob"))
        .unwrap()
        .set_len(129 << 20)
        .unwrap();

    let replica = world.replica(&[]);
    replica.lay(&replica.working_tree(), "any").unwrap();
    let copy = replica.path_of(&world.app);
    assert!(copy.join(".env").is_file() && copy.join("target").is_dir());
    assert!(!copy.join("big").exists() && !copy.join("cache").exists());
    assert!(replica.what_is_left_out().contains("without big, since"));
    drop(replica);

    let replica = world.replica(&["big".into()]);
    assert!(replica.working_tree().has(&world.app.join("big/blob")));
}

#[test]
fn only_what_differs_from_a_roles_last_build_is_new_to_cargo() {
    let world = World::new();
    write(&world.app.join("same"), "1");
    write(&world.app.join("edited"), "1");
    world.commit();
    write(&world.app.join("edited"), "2");
    let times = |is_base: bool, role: &str, build: &dyn Fn(&Path)| {
        let replica = world.replica(&[]);
        let tree = if is_base {
            replica.commit("HEAD").unwrap()
        } else {
            replica.working_tree()
        };
        replica.lay(&tree, role).unwrap();
        let copy = replica.path_of(&world.app);
        build(&copy);
        replica.settle().unwrap();
        ["same", "edited"].map(|name| copy.join(name).metadata().unwrap().modified().unwrap())
    };
    let first = times(true, "one", &|_| {});
    times(false, "other", &|_| {});
    assert_eq!(times(true, "one", &|_| {}), first);
    let edited = times(false, "one", &|copy| write(&copy.join("generated"), ""));
    assert!(edited[0] == first[0] && edited[1] > first[1]);
    // That build wrote into the copy, so it must run again.
    assert!(times(false, "one", &|_| {})[0] > first[0]);
}

#[test]
fn a_submodule_that_has_gone_is_still_in_the_base_and_git_works_in_the_copy() {
    let world = World::new();
    write(&world.root.join("module/file"), "in the module");
    for words in ["init", "add .", "commit -m module"] {
        git(&world.root.join("module"), words);
    }
    git(&world.app, "submodule add ../module old");
    world.commit();
    git(&world.app, "tag -a v1 -m v1");
    git(&world.app, "rm old");
    write(&world.app.join("old/file"), "a plain file");
    world.commit();

    let replica = world.replica(&[]);
    replica.lay(&replica.commit("v1").unwrap(), "any").unwrap();
    let copy = replica.path_of(&world.app);
    assert_eq!(
        fs::read_to_string(copy.join("old/file")).unwrap(),
        "in the module"
    );
    git(&copy, "describe --exact-match");
}

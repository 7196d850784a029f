//! Makes a [`Tree`] of a commit or of the working tree, with its submodules.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use crate::disk;
use crate::git::{ask, git, run};
use crate::tree::{Kind, Node, Tree};

/// The user's checkout, with the submodules and other repositories that are checked out in it.
#[derive(Default)]
pub(crate) struct Checkout {
    /// The files that git tracks, or would after `git add`.
    pub(crate) tree: Tree,
    /// The paths that git ignores. An ignored folder stands for all that is in it.
    pub(crate) ignored: Vec<PathBuf>,
    /// The working tree and the git folder of each repository, outermost first.
    repositories: Vec<(PathBuf, PathBuf)>,
}

impl Checkout {
    /// Reads the checkout at `top`, without the folders `targets`. `scratch` is a private folder.
    pub(crate) fn read(top: &Path, targets: &[PathBuf], scratch: &Path) -> Result<Checkout> {
        let mut checkout = Checkout::default();
        checkout.add_repository(top, targets, scratch)?;
        Ok(checkout)
    }

    fn add_repository(&mut self, top: &Path, targets: &[PathBuf], scratch: &Path) -> Result<()> {
        let store = PathBuf::from(ask(top, &["rev-parse", "--absolute-git-dir"])?);
        self.repositories.push((top.into(), store.clone()));
        let ignored = &mut ls_files(top, &["--others", "--ignored", "--directory"]);
        self.ignored.extend(listed(top, ignored)?);

        let mut paths = listed(top, &mut ls_files(top, &["--cached"]))?;
        // Git must not search a target folder, even if nobody has told it to ignore that folder.
        let inside = targets.iter().flat_map(|target| target.strip_prefix(top));
        let excluded = inside.map(|target| format!(":(exclude,literal){}", target.display()));
        let untracked = listed(top, ls_files(top, &["--others", "--", "."]).args(excluded))?;
        let is_in_cache = |path: &PathBuf| {
            let mut folders = path.ancestors().take_while(|folder| *folder != top);
            folders.any(disk::is_cache)
        };
        paths.extend(untracked.into_iter().filter(|path| !is_in_cache(path)));
        // A tracked file may have been deleted, or its folder may have become a link.
        paths.sort();
        for path in paths.iter().filter(|path| is_really_at(path)) {
            match disk::node_at(path, Kind::Versioned)? {
                Some(Node::Folder) if path.join(".git").exists() => {
                    self.add_repository(path, targets, scratch)?;
                }
                Some(node) => self.tree.add(path, node),
                None => {}
            }
        }
        if let Ok(head) = ask(top, &["rev-parse", "--verify", "HEAD"]) {
            let stage = tempfile::tempdir_in(scratch)?;
            borrow_repository(&store, &head, stage.path())?;
            disk::add_folder(&mut self.tree, stage.path(), top, Kind::OfGit)?;
            self.tree.stages.push(stage.into());
        }
        Ok(())
    }

    /// The files of a commit, as git would check them out.
    pub(crate) fn commit(&self, commit: &str, scratch: &Path) -> Result<Tree> {
        self.commit_in(&self.repositories[0].1, commit, scratch)
    }

    /// The files that result from merging two commits. The merge is made in a temporary repository,
    /// so that no git object is added to the user's repository.
    pub(crate) fn merge(&self, [one, other]: [&str; 2], scratch: &Path) -> Result<Tree> {
        let folder = tempfile::tempdir_in(scratch)?;
        borrow_repository(&self.repositories[0].1, one, folder.path())?;
        let tree = ask(folder.path(), &["merge-tree", "--write-tree", one, other])?;
        let mut command = git(folder.path());
        command.args(["-c", "user.name=boxscore"]);
        command.args(["-c", "user.email=boxscore@localhost"]);
        command.args(["commit-tree", "--no-gpg-sign", "-m", "Merge"]);
        let commit = run(command.args(["-p", other, "-p", one, &tree]))?;
        let mut merged = self.commit_in(&folder.path().join(".git"), &commit, scratch)?;
        merged.stages.push(folder.into());
        Ok(merged)
    }

    fn commit_in(&self, store: &Path, commit: &str, scratch: &Path) -> Result<Tree> {
        let (top, _) = &self.repositories[0];
        let stage = tempfile::tempdir_in(scratch)?;
        self.check_out(store, commit, stage.path(), top)?;
        let mut tree = Tree::default();
        disk::add_folder(&mut tree, stage.path(), top, Kind::Versioned)?;
        tree.stages.push(stage.into());
        Ok(tree)
    }

    /// Has git check `commit` out of the git folder `store` into the empty folder `stage`, with its
    /// submodules. `place` is the matching folder in the user's checkout.
    fn check_out(&self, store: &Path, commit: &str, stage: &Path, place: &Path) -> Result<()> {
        const SUBMODULE_MODE: &str = "160000 ";

        borrow_repository(store, commit, stage)?;
        // The checkout uses the user's own git folder, whose configuration has the filters and the
        // line endings to apply.
        let mut read_tree = with_store(store, stage);
        // Either of these two features would write a file into the user's repository.
        read_tree.args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"]);
        let index = stage.join(".git/checkout-index");
        read_tree.env("GIT_INDEX_FILE", &index);
        read_tree.args(["read-tree", "--reset", "-u", "--no-sparse-checkout"]);
        run(read_tree.args(["--no-recurse-submodules", commit]))?;
        fs::remove_file(index)?;

        for entry in ask(stage, &["ls-files", "--stage", "-z"])?.split('\0') {
            let submodule = entry.strip_prefix(SUBMODULE_MODE);
            let Some((details, path)) = submodule.and_then(|entry| entry.split_once('\t')) else {
                continue;
            };
            let commit = details.split(' ').next().unwrap_or_default();
            let place = place.join(path);
            if let Some(store) = self.store_with(commit, stage) {
                self.check_out(&store, commit, &stage.join(path), &place)?;
            } else if place.join(".git").exists() {
                bail!("the submodule {path} lacks commit {commit}. Run `git fetch` in it");
            }
            // A submodule that the user has never checked out stays empty in the copy too.
        }
        Ok(())
    }

    /// Searches all submodules' git folders for one that has `commit`. A branch may have moved or
    /// removed the submodule, so its path cannot be used. `None` if no folder has the commit.
    fn store_with(&self, commit: &str, stage: &Path) -> Option<PathBuf> {
        let stores = self.repositories.iter().map(|(_, store)| store);
        let mut all = Vec::from_iter(stores.clone().skip(1).cloned());
        for store in stores {
            add_stores_under(&store.join("modules"), &mut all);
        }
        let has_it =
            |store: &PathBuf| run(with_store(store, stage).args(["cat-file", "-e", commit]));
        all.into_iter().find(|store| has_it(store).is_ok())
    }
}

/// Adds the git folder of each submodule that is kept under `folder`. The search is recursive,
/// since a submodule's name may have slashes, and it may have submodules of its own.
fn add_stores_under(folder: &Path, stores: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.join("HEAD").is_file() {
            add_stores_under(&path.join("modules"), stores);
            stores.push(path);
        } else {
            add_stores_under(&path, stores);
        }
    }
}

/// Whether something is at `path`, with no link among the folders that lead to it.
fn is_really_at(path: &Path) -> bool {
    let has_real_folder = |folder| dunce::canonicalize(folder).is_ok_and(|real| real == folder);
    path.symlink_metadata().is_ok() && path.parent().is_some_and(has_real_folder)
}

fn ls_files(top: &Path, options: &[&str]) -> Command {
    let mut command = git(top);
    command.args(["ls-files", "-z", "--exclude-standard", "--deduplicate"]);
    command.args(options);
    command
}

/// Runs the command `ls_files`, and returns each path that it prints, joined to `top`.
fn listed(top: &Path, ls_files: &mut Command) -> Result<Vec<PathBuf>> {
    let path = |name| top.join(name).components().collect();
    Ok(run(ls_files)?.split_terminator('\0').map(path).collect())
}

/// A git command that uses `store` as its git folder and `stage` as its working tree.
fn with_store(store: &Path, stage: &Path) -> Command {
    let mut command = git(stage);
    command.env("GIT_DIR", store).env("GIT_WORK_TREE", stage);
    command
}

/// Makes the folder `stage` a repository at `commit`, for a test or a build script that runs git.
/// It reads the objects of the git folder `store` through git's `alternates` file, and git never
/// changes objects that it reaches that way.
fn borrow_repository(store: &Path, commit: &str, stage: &Path) -> Result<()> {
    let mut parse = with_store(store, stage);
    parse.args(["rev-parse", "--show-object-format"]);
    parse.args(["--path-format=absolute", "--git-path", "objects"]);
    let answer = run(parse.args(["--git-path", "shallow"]))?;
    let [format, objects, shallow] = Vec::from_iter(answer.lines())[..] else {
        bail!("this needs git 2.31 or later")
    };

    let mut init = git(stage);
    // The references are written below as a plain file, whatever format git now prefers.
    init.env("GIT_DEFAULT_REF_FORMAT", "files");
    run(init.args(["init", "--quiet", "--template=", "--object-format", format]))?;
    let folder = stage.join(".git");
    fs::write(folder.join("objects/info/alternates"), objects)?;
    _ = fs::copy(shallow, folder.join("shallow"));
    let references =
        run(with_store(store, stage).args(["for-each-ref", "--format=%(objectname) %(refname)"]))?;
    let lines = references.lines().map(|line| format!("{line}\n"));
    fs::write(folder.join("packed-refs"), String::from_iter(lines))?;
    fs::write(folder.join("HEAD"), format!("{commit}\n"))?;
    ask(stage, &["read-tree", commit])?;
    Ok(())
}

//! The lines that a change wrote. Code that it only moved or renamed is told apart.

use std::collections::{BTreeMap, HashMap, HashSet};

use boxscore_format::Place;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::source::{
    calls_and_values, constant_name, declaration_of, declared_names, function_around,
    function_name, is_name, tokens,
};
use super::upgrades::{self, Upgrade};

/// A line that differs only in these is the same line.
const LAYOUT: [&str; 5] = ["{", "}", ";", ",", "return"];

/// A source file before and after a change. A side that lacks it is empty.
pub struct FileVersions {
    /// Relative to the workspace.
    pub path: String,
    /// Its earlier text.
    pub before: String,
    /// Its later text.
    pub after: String,
}

/// What a change did to the source.
#[derive(Default)]
pub struct Diff {
    files: BTreeMap<String, File>,
    /// Where the change gave a constant its value, by its name.
    constants: HashMap<String, Place>,
    pub(super) upgrades: Vec<Upgrade>,
}

struct File {
    lines: Vec<String>,
    /// By the number of a line in the later version.
    edits: BTreeMap<u32, Vec<Edit>>,
}

/// Those that say most come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EditKind {
    Written,
    /// It replaces a line that made the same calls, and so may allocate no more than that did.
    Reworded,
    /// It stood above this line.
    Removed,
    /// The change took the same line from elsewhere, or only renamed something in it.
    Moved,
}

pub(super) struct Edit {
    pub(super) kind: EditKind,
    pub(super) text: String,
    /// It took the place of no earlier line.
    pub(super) is_added: bool,
}

/// A line that only one side has.
struct Unmatched<'a> {
    path: &'a str,
    /// In the later version. A line of a function that has gone has no place there.
    line: Option<u32>,
    text: &'a str,
    /// What it is, unless it has moved.
    kind: EditKind,
    is_added: bool,
}

impl Diff {
    /// `files` are all that changed, so that code can be followed from one to another.
    /// A `Cargo.lock` among them says which dependencies have another version.
    pub fn of(files: &[FileVersions]) -> Diff {
        let (locks, files): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|file| file.path.ends_with("Cargo.lock"));
        let declared_before = declared_names(files.iter().map(|file| &file.before));
        let declared_after = declared_names(files.iter().map(|file| &file.after));
        let renamed = &declared_before ^ &declared_after;
        let shape = |text| {
            let blanked = |token| if renamed.contains(token) { "_" } else { token };
            let says_something = |token: &&str| !LAYOUT.contains(token);
            Vec::from_iter(tokens(text).filter(says_something).map(blanked))
        };

        let unmatched = Vec::from_iter(files.iter().copied().flat_map(unmatched_lines));
        let sign = |line: &Unmatched<'_>| {
            if line.kind == EditKind::Removed {
                -1
            } else {
                1
            }
        };
        let mut surplus = HashMap::<_, i64>::new();
        for line in &unmatched {
            *surplus.entry(shape(line.text)).or_default() += sign(line);
        }

        let upgrades =
            |lock: &&FileVersions| upgrades::between(&lock.path, &lock.before, &lock.after);
        let mut diff = Diff {
            upgrades: locks.iter().flat_map(upgrades).collect(),
            ..Diff::default()
        };
        for file in files {
            let lines = file.after.lines().map(String::from).collect();
            let edits = BTreeMap::new();
            diff.files.insert(file.path.clone(), File { lines, edits });
        }
        for line in unmatched {
            let has_moved = surplus[&shape(line.text)] * sign(&line) <= 0;
            let kind = match (has_moved, line.kind) {
                (true, EditKind::Removed) => continue,
                (true, _) => EditKind::Moved,
                (false, kind) => kind,
            };
            if let (Some(file), Some(number)) = (diff.files.get_mut(line.path), line.line) {
                if let Some(name) = constant_name(line.text).filter(|_| kind < EditKind::Removed) {
                    let place = Place {
                        file: line.path.into(),
                        line: number,
                    };
                    diff.constants.insert(name.into(), place);
                }
                let text = line.text.into();
                file.edits.entry(number).or_default().push(Edit {
                    kind,
                    text,
                    is_added: line.is_added,
                });
            }
        }
        diff
    }

    /// For each file, the lines that the change wrote, or above which it took one away.
    pub fn changed_lines(&self) -> impl Iterator<Item = (&str, Vec<u32>)> {
        self.files.iter().map(|(path, file)| {
            let is_changed = |edits: &[Edit]| edits.iter().any(|edit| edit.kind != EditKind::Moved);
            let edits = file.edits.iter().filter(|(_, edits)| is_changed(edits));
            (&**path, edits.map(|(&line, _)| line).collect())
        })
    }

    /// The first changed line of each function that has any, with the function's name.
    pub(super) fn edited_functions(&self) -> Vec<(Place, &str)> {
        let mut all = Vec::<(Place, &str)>::new();
        for (path, lines) in self.changed_lines() {
            let mut end = 0;
            for line in lines {
                if let Some((name, function)) =
                    function_around(&self.files[path].lines, line).filter(|_| line > end)
                {
                    end = *function.end();
                    all.push((
                        Place {
                            file: path.into(),
                            line,
                        },
                        name,
                    ));
                }
            }
        }
        all
    }

    /// The first changed line in the declaration of the type or function `name`.
    pub(super) fn edit_in_declaration(&self, name: &str) -> Option<Place> {
        self.files.iter().find_map(|(path, file)| {
            let lines = declaration_of(&file.lines, name)?;
            let (&line, _) = file.edits.range(lines).next()?;
            Some(Place {
                file: path.clone(),
                line,
            })
        })
    }

    /// What says most about this line.
    pub(super) fn edit_at(&self, place: &Place) -> Option<&Edit> {
        let edits = self.files.get(&place.file)?.edits.get(&place.line)?;
        edits.iter().min_by_key(|edit| edit.kind)
    }

    /// The nearest changed line in the same function that shares a variable with this one.
    pub(super) fn related_line(&self, place: &Place) -> Option<Place> {
        let file = self.files.get(&place.file)?;
        let (_, function) = function_around(&file.lines, place.line)?;
        let [_, values] = calls_and_values(&file.lines[place.line as usize - 1]);
        let is_related = |edit: &Edit| {
            let [_, own_values] = calls_and_values(&edit.text);
            edit.kind != EditKind::Moved && !own_values.is_disjoint(&values)
        };
        let edits = file.edits.range(function);
        let related = edits.filter(|(_, edits)| edits.iter().any(is_related));
        let (&line, _) = related.min_by_key(|(line, _)| line.abs_diff(place.line))?;
        let file = place.file.clone();
        Some(Place { file, line })
    }

    /// The name and the place of a changed constant that this line uses.
    pub(super) fn changed_constant(&self, place: &Place) -> Option<(&String, &Place)> {
        let lines = &self.files.get(&place.file)?.lines;
        let text = lines.get((place.line as usize).checked_sub(1)?)?;
        tokens(text).find_map(|token| self.constants.get_key_value(token))
    }

    /// Where the change took a call out of a function. Both are bare names.
    pub(super) fn removed_call(&self, function: &str, call: &str) -> Option<Place> {
        let made_call = |edit: &Edit| {
            edit.kind == EditKind::Removed && tokens(&edit.text).any(|token| token == call)
        };
        for (path, file) in &self.files {
            for (&line, edits) in &file.edits {
                if edits.iter().any(made_call)
                    && function_around(&file.lines, line).is_some_and(|(name, _)| name == function)
                {
                    let file = path.clone();
                    return Some(Place { file, line });
                }
            }
        }
        None
    }
}

/// Those with code in them. Indentation does not count.
fn unmatched_lines(file: &FileVersions) -> Vec<Unmatched<'_>> {
    let before = Vec::from_iter(file.before.lines().map(str::trim));
    let after = Vec::from_iter(file.after.lines().map(str::trim));
    let calls_of = |text| {
        let [calls, _] = calls_and_values(text);
        calls
    };
    let mut lines = Vec::new();
    for step in capture_diff_slices(Algorithm::Patience, &before, &after) {
        let (tag, removed, added) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let mut line = Some(added.start as u32 + 1);
        for &text in &before[removed.clone()] {
            if tag == DiffTag::Delete && function_name(text).is_some() {
                line = None;
            }
            let (path, kind) = (&*file.path, EditKind::Removed);
            lines.push(Unmatched {
                path,
                line,
                text,
                kind,
                is_added: false,
            });
        }
        let earlier_calls =
            HashSet::<_>::from_iter(before[removed].iter().map(|&text| calls_of(text)));
        for index in added {
            let is_reworded = earlier_calls.contains(&calls_of(after[index]));
            lines.push(Unmatched {
                path: &file.path,
                line: Some(index as u32 + 1),
                text: after[index],
                is_added: tag == DiffTag::Insert,
                kind: if is_reworded {
                    EditKind::Reworded
                } else {
                    EditKind::Written
                },
            });
        }
    }
    lines.retain(|line| tokens(line.text).any(|token| is_name(&token)));
    lines
}

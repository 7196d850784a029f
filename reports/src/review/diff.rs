//! Finds the source lines that a change edited, and distinguishes new code from code that was only
//! moved or renamed.

use std::collections::{BTreeMap, HashMap, HashSet};

use boxscore_format::Place;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::source::{
    Lines, calls_and_values, constant_name, declaration_of, declared_names, function_around,
    function_name, is_name, tokens,
};
use super::upgrades::{self, Upgrade};

/// Tokens to ignore when deciding whether two lines are the same.
const LAYOUT: [&str; 5] = ["{", "}", ";", ",", "return"];

/// A source file before and after a change. The text is empty where the file does not exist.
pub struct FileVersions {
    /// The file's path, relative to the workspace.
    pub path: String,
    /// Its earlier text.
    pub before: String,
    /// Its later text.
    pub after: String,
}

/// What a change did to the source.
#[derive(Default)]
pub struct Diff {
    /// The later text of each changed file, by its path.
    lines: BTreeMap<String, Vec<String>>,
    /// The edits, by their line in the later version.
    edits: BTreeMap<Place, Vec<Edit>>,
    /// The line that declares each added or edited constant or static, by its name.
    constants: HashMap<String, Place>,
    pub(super) upgrades: Vec<Upgrade>,
}

/// What the change did to a line. The kinds that are likeliest to cause a rise come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EditKind {
    /// The line is new, or makes other calls than the line that it replaces.
    Written,
    /// The line replaces one that made the same calls, so it may not have added an allocation.
    Reworded,
    /// A line was removed at this position.
    Removed,
    /// The line was moved here from elsewhere, or only had something renamed in it.
    Moved,
}

/// A line that the change added or removed.
#[derive(Clone)]
pub(super) struct Edit {
    pub(super) kind: EditKind,
    pub(super) text: String,
    /// Whether the line was inserted, and replaced no earlier line.
    pub(super) is_added: bool,
}

impl Diff {
    /// Finds the edits. Pass every changed file, so that code can be followed from one to another.
    /// A `Cargo.lock` among them shows which dependencies changed version.
    pub fn of(files: &[FileVersions]) -> Diff {
        let is_lock = |file: &&FileVersions| file.path.ends_with("Cargo.lock");
        let (locks, files): (Vec<_>, Vec<_>) = files.iter().partition(is_lock);
        let mut diff = Diff::default();
        for lock in locks {
            let upgrades = upgrades::between(&lock.path, &lock.before, &lock.after);
            diff.upgrades.extend(upgrades);
        }
        for file in &files {
            let lines = file.after.lines().map(String::from).collect();
            diff.lines.insert(file.path.clone(), lines);
        }

        // Lines are matched by their "shape": their tokens, without those in `LAYOUT`, and with `_`
        // for each name that is declared in only one version. A rename then keeps the shape.
        let declared_before = declared_names(files.iter().map(|file| &file.before));
        let declared_after = declared_names(files.iter().map(|file| &file.after));
        let renamed = &declared_before ^ &declared_after;
        let shape = |text| {
            let blanked = |token| if renamed.contains(token) { "_" } else { token };
            let says_something = |token: &&str| !LAYOUT.contains(token);
            Vec::from_iter(tokens(text).filter(says_something).map(blanked))
        };
        // How many lines of each shape were written, and how many were removed.
        let edits = Vec::from_iter(files.into_iter().flat_map(edits_of));
        let mut counts = HashMap::<_, [usize; 2]>::new();
        for (_, edit) in &edits {
            let is_removed = edit.kind == EditKind::Removed;
            counts.entry(shape(&edit.text)).or_default()[usize::from(is_removed)] += 1;
        }
        for (place, edit) in &edits {
            let [written, removed] = counts[&shape(&edit.text)];
            let kind = match edit.kind {
                EditKind::Removed if removed <= written => continue,
                EditKind::Written | EditKind::Reworded if written <= removed => EditKind::Moved,
                kind => kind,
            };
            let Some(place) = place else { continue };
            if let Some(name) = constant_name(&edit.text).filter(|_| kind < EditKind::Removed) {
                diff.constants.insert(name.into(), place.clone());
            }
            let edit = Edit {
                kind,
                ..edit.clone()
            };
            diff.edits.entry(place.clone()).or_default().push(edit);
        }
        diff
    }

    /// Each edit within some lines of a file, in the order of the lines.
    fn edits_in(
        &self,
        file: &str,
        lines: Lines,
    ) -> impl Iterator<Item = (&Place, &Edit)> + use<'_> {
        let places = Place::new(file, *lines.start())..=Place::new(file, *lines.end());
        let edited = self.edits.range(places);
        edited.flat_map(|(place, edits)| edits.iter().map(move |edit| (place, edit)))
    }

    /// The name and the lines of the function around `place`. `None` if the file did not change, or
    /// the line is in no function.
    fn function_at(&self, place: &Place) -> Option<(&str, Lines)> {
        function_around(self.lines.get(&place.file)?, place.line)
    }

    /// The text of a line of a changed file.
    fn text_at(&self, place: &Place) -> Option<&String> {
        let index = (place.line as usize).checked_sub(1)?;
        self.lines.get(&place.file)?.get(index)
    }

    /// For each file, the numbers of the lines that were added or edited, or that follow a removed
    /// line. Lines that were only moved or renamed are left out.
    pub fn changed_lines(&self) -> impl Iterator<Item = (&str, Vec<u32>)> {
        self.lines.keys().map(|path| {
            let edits = self.edits_in(path, 1..=u32::MAX);
            let changed = edits.filter(|(_, edit)| edit.kind != EditKind::Moved);
            let mut lines = Vec::from_iter(changed.map(|(place, _)| place.line));
            lines.dedup();
            (&**path, lines)
        })
    }

    /// The first changed line of each function that has any, with the function's name.
    pub(super) fn edited_functions(&self) -> Vec<(Place, &str)> {
        let mut all = Vec::new();
        for (path, lines) in self.changed_lines() {
            let mut end = 0;
            for place in lines.into_iter().map(|line| Place::new(path, line)) {
                if let Some((name, lines)) = self.function_at(&place).filter(|_| place.line > end) {
                    end = *lines.end();
                    all.push((place, name));
                }
            }
        }
        all
    }

    /// The first changed line in the declaration of the type or function `name`.
    pub(super) fn edit_in_declaration(&self, name: &str) -> Option<Place> {
        self.lines.iter().find_map(|(path, lines)| {
            let (place, _) = self.edits_in(path, declaration_of(lines, name)?).next()?;
            Some(place.clone())
        })
    }

    /// Of the edits at this line, the one that is likeliest to cause a rise.
    pub(super) fn edit_at(&self, place: &Place) -> Option<&Edit> {
        self.edits.get(place)?.iter().min_by_key(|edit| edit.kind)
    }

    /// The nearest changed line that is in the same function as `place`, and uses one of the
    /// variables or fields that the line at `place` uses.
    pub(super) fn related_line(&self, place: &Place) -> Option<Place> {
        let (_, function) = self.function_at(place)?;
        let [_, values] = calls_and_values(self.text_at(place)?);
        let is_related = |(_, edit): &(_, &Edit)| {
            let [_, own_values] = calls_and_values(&edit.text);
            edit.kind != EditKind::Moved && !own_values.is_disjoint(&values)
        };
        let related = self.edits_in(&place.file, function).filter(is_related);
        let (nearest, _) = related.min_by_key(|(other, _)| other.line.abs_diff(place.line))?;
        Some(nearest.clone())
    }

    /// If the line at `place` uses a changed constant, its name and the line that declares it.
    pub(super) fn changed_constant(&self, place: &Place) -> Option<(&String, &Place)> {
        tokens(self.text_at(place)?).find_map(|token| self.constants.get_key_value(token))
    }

    /// Where the change removed a call to `call` from `function`. Both are names without a path.
    pub(super) fn removed_call(&self, function: &str, call: &str) -> Option<Place> {
        let made_call = |edit: &Edit| {
            edit.kind == EditKind::Removed && tokens(&edit.text).any(|token| token == call)
        };
        let is_inside = |place| self.function_at(place).map(|(name, _)| name) == Some(function);
        let mut all = self.edits.iter();
        let (place, _) =
            all.find(|(place, edits)| edits.iter().any(made_call) && is_inside(place))?;
        Some(place.clone())
    }
}

/// The lines of code that were added or removed, each with its place in the later version.
/// Indentation is ignored. The lines of a deleted function have no place.
fn edits_of(file: &FileVersions) -> Vec<(Option<Place>, Edit)> {
    let before = Vec::from_iter(file.before.lines().map(str::trim));
    let after = Vec::from_iter(file.after.lines().map(str::trim));
    let place_of = |index: usize| Some(Place::new(&file.path, index as u32 + 1));
    let calls_of = |text| {
        let [calls, _] = calls_and_values(text);
        calls
    };
    let mut edits = Vec::new();
    for step in capture_diff_slices(Algorithm::Patience, &before, &after) {
        let (tag, removed, added) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let edit = |kind, text: &str| Edit {
            kind,
            text: text.into(),
            is_added: tag == DiffTag::Insert,
        };
        let mut place = place_of(added.start);
        let mut earlier_calls = HashSet::new();
        for &text in &before[removed] {
            if tag == DiffTag::Delete && function_name(text).is_some() {
                place = None;
            }
            earlier_calls.insert(calls_of(text));
            edits.push((place.clone(), edit(EditKind::Removed, text)));
        }
        for index in added {
            let kind = match earlier_calls.contains(&calls_of(after[index])) {
                true => EditKind::Reworded,
                false => EditKind::Written,
            };
            edits.push((place_of(index), edit(kind, after[index])));
        }
    }
    edits.retain(|(_, edit)| tokens(&edit.text).any(|token| is_name(&token)));
    edits
}

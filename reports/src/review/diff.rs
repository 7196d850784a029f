//! The lines that a change wrote. Code that it only moved or renamed is told apart.

use std::collections::{BTreeMap, HashMap, HashSet};

use boxscore_format::Place;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The words that a name follows where it is declared.
const DECLARERS: [&str; 10] = [
    "const", "enum", "fn", "let", "mod", "mut", "static", "struct", "trait", "type",
];
/// Two lines that share only these have nothing to do with each other.
const COMMON_WORDS: [&str; 13] = [
    "Ok", "Some", "as", "else", "for", "if", "in", "let", "match", "mut", "new", "return", "self",
];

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
    files: HashMap<String, File>,
}

struct File {
    lines: Vec<String>,
    /// By line number.
    edits: BTreeMap<u32, Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EditKind {
    Written,
    /// The change took the same line from elsewhere, or only renamed something in it.
    Moved,
    /// It stood above this line.
    Removed,
}

pub(super) struct Edit {
    pub(super) kind: EditKind,
    pub(super) text: String,
}

/// A line that only one side has.
struct Unmatched<'a> {
    path: &'a str,
    /// In the later version.
    line: u32,
    text: &'a str,
    is_added: bool,
}

impl Diff {
    /// `files` are all that changed, so that code can be followed from one to another.
    pub fn of(files: &[FileVersions]) -> Diff {
        let declared_before = declared_names(files.iter().map(|file| &file.before));
        let declared_after = declared_names(files.iter().map(|file| &file.after));
        let renamed = &declared_before ^ &declared_after;
        let shape = |text| {
            let blanked = |token| if renamed.contains(token) { "_" } else { token };
            Vec::from_iter(tokens(text).map(blanked))
        };

        let unmatched = Vec::from_iter(files.iter().flat_map(unmatched_lines));
        let mut surplus = HashMap::<_, i64>::new();
        for line in &unmatched {
            *surplus.entry(shape(line.text)).or_default() += if line.is_added { 1 } else { -1 };
        }

        let mut diff = Diff::default();
        for file in files {
            let lines = file.after.lines().map(String::from).collect();
            let edits = BTreeMap::new();
            diff.files.insert(file.path.clone(), File { lines, edits });
        }
        for line in unmatched {
            let kind = match (line.is_added, surplus[&shape(line.text)]) {
                (true, 1..) => EditKind::Written,
                (true, _) => EditKind::Moved,
                (false, ..0) => EditKind::Removed,
                (false, _) => continue,
            };
            // A line that replaces another comes later, and so takes its place here.
            if let Some(file) = diff.files.get_mut(line.path) {
                let text = line.text.into();
                file.edits.insert(line.line, Edit { kind, text });
            }
        }
        diff
    }

    pub(super) fn edit_at(&self, place: &Place) -> Option<&Edit> {
        self.files.get(&place.file)?.edits.get(&place.line)
    }

    /// The nearest written or removed line in the same function that shares a name with this one.
    pub(super) fn related_edit(&self, place: &Place) -> Option<(u32, &Edit)> {
        let file = self.files.get(&place.file)?;
        let index = (place.line as usize).checked_sub(1)?;
        let mut names: HashSet<_> = tokens(file.lines.get(index)?).filter(is_name).collect();
        names.retain(|name| !COMMON_WORDS.contains(name));

        let starts_function = |line: &String| {
            let tokens = Vec::from_iter(tokens(line));
            let mut pairs = tokens.windows(2);
            pairs.any(|pair| pair[0] == "fn" && is_name(&pair[1]))
        };
        let (above, below) = file.lines.split_at(index + 1);
        let first = above.iter().rposition(starts_function)? + 1;
        let rest = below.iter().position(starts_function);
        let last = above.len() + rest.unwrap_or(below.len());

        let edits = file.edits.range(first as u32..=last as u32);
        let related = edits.filter(|(_, edit)| {
            edit.kind != EditKind::Moved && tokens(&edit.text).any(|token| names.contains(token))
        });
        let nearest = related.min_by_key(|(line, _)| line.abs_diff(place.line));
        nearest.map(|(&line, edit)| (line, edit))
    }
}

/// Those with code in them. Indentation does not count.
fn unmatched_lines(file: &FileVersions) -> Vec<Unmatched<'_>> {
    let before = Vec::from_iter(file.before.lines().map(str::trim));
    let after = Vec::from_iter(file.after.lines().map(str::trim));
    let mut lines = Vec::new();
    for step in capture_diff_slices(Algorithm::Patience, &before, &after) {
        let (tag, removed, added) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let unmatched = |index: usize, text, is_added| Unmatched {
            path: &file.path,
            line: index as u32 + 1,
            text,
            is_added,
        };
        for index in removed {
            lines.push(unmatched(added.start, before[index], false));
        }
        for index in added {
            lines.push(unmatched(index, after[index], true));
        }
    }
    lines.retain(|line| tokens(line.text).any(|token| is_name(&token)));
    lines
}

fn declared_names<'a>(sources: impl Iterator<Item = &'a String>) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for line in sources.flat_map(|source| source.lines()) {
        let tokens = Vec::from_iter(tokens(line));
        for (index, token) in tokens.iter().enumerate() {
            let follows_declarer = index > 0 && DECLARERS.contains(&tokens[index - 1]);
            let has_type = matches!(tokens[index + 1..], [":", next, ..] if next != ":");
            if is_name(token) && !DECLARERS.contains(token) && (follows_declarer || has_type) {
                names.insert(*token);
            }
        }
    }
    names
}

fn is_name(token: &&str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Words and single marks, up to any comment.
fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut rest = line.split("//").next().unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let word_length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(word_length.max(first.len_utf8()));
        Some(token)
    })
}

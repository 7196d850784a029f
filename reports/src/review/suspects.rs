//! Finds the changed lines that are on an allocation's stack, or related to a line that is.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use boxscore_format::results::ScenarioResult;
use boxscore_format::{Frame, Place, Site};

use super::diff::{Diff, EditKind};

/// A changed source line that may have caused some allocations.
#[derive(Clone, Debug)]
pub(super) struct ChangedLine {
    pub(super) place: Place,
    pub(super) function: String,
    /// The line's text. `None` where the change only removed a line.
    pub(super) text: Option<String>,
    /// Whether the line was inserted, and replaced no earlier line.
    pub(super) is_added: bool,
    /// Whether the line is new, or makes other calls than the line that it replaces.
    pub(super) is_new_call: bool,
}

impl ChangedLine {
    pub(super) fn at(place: Place, function: &str, diff: &Diff) -> ChangedLine {
        let edit = diff.edit_at(&place);
        let edit = edit.filter(|edit| edit.kind != EditKind::Removed);
        ChangedLine {
            text: edit.map(|edit| edit.text.clone()),
            is_added: edit.is_some_and(|edit| edit.is_added),
            is_new_call: edit.is_some_and(|edit| edit.kind == EditKind::Written),
            function: function.into(),
            place,
        }
    }
}

/// How directly a changed line is connected with an allocation's call stack, most direct first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    /// The line is on the stack, and is new or makes other calls than before.
    NewCall,
    /// The line is on the stack, and makes the same calls as before.
    OldCall,
    /// The line is not on the stack. It shares a variable with a line on the stack, or declares a
    /// constant that such a line uses, or is on the stack that created the buffer being grown.
    Near,
}

/// A changed line, with the allocation sites that it may have affected.
#[derive(Clone)]
pub(super) struct Suspect {
    pub(super) line: ChangedLine,
    pub(super) closeness: Closeness,
    /// The index in `Suspects::diffs` of the diff that has the line. A higher index means a diff
    /// from an older commit.
    pub(super) age: usize,
    /// How many other changed lines lie between it and the allocation.
    pub(super) depth: usize,
    /// Indexes into the sites that were passed to `Suspects::of`.
    pub(super) sites: BTreeSet<usize>,
}

pub(super) struct Suspects<'a> {
    frames: &'a [Frame],
    diffs: &'a [Diff],
    by_frame: HashMap<u32, Option<Suspect>>,
    /// For each line that creates a buffer which another line grows, the indexes in `frames` of
    /// every frame on the creating line's stacks.
    makers: HashMap<Place, BTreeSet<u32>>,
}

impl<'a> Suspects<'a> {
    /// `diffs` must be ordered by the commit that each starts from, most recent first.
    pub(super) fn new(scenario: &'a ScenarioResult, diffs: &'a [Diff]) -> Suspects<'a> {
        let sites = || scenario.sites.iter().chain(scenario.first_sites());
        let lines = sites().filter_map(|site| site.made_at.as_deref().cloned());
        let mut makers: HashMap<_, _> = lines.map(|line| (line, BTreeSet::new())).collect();
        for site in sites() {
            let line = site.origin.own_line();
            if let Some(frames) = line.and_then(|line| makers.get_mut(&line)) {
                frames.extend(&site.stack);
            }
        }
        Suspects {
            frames: &scenario.frames,
            diffs,
            by_frame: HashMap::new(),
            makers,
        }
    }

    pub(super) fn of(&mut self, sites: &[&Site<f64>]) -> Vec<Suspect> {
        let mut all = BTreeMap::<(Place, Closeness), Suspect>::new();
        for (index, site) in sites.iter().enumerate() {
            for (depth, found) in self.of_site(site).into_iter().enumerate() {
                let key = (found.line.place.clone(), found.closeness);
                let suspect = all.entry(key).or_insert(Suspect { depth, ..found });
                suspect.depth = suspect.depth.min(depth);
                suspect.sites.insert(index);
            }
        }
        all.into_values().collect()
    }

    /// The changed lines that may have affected `site`. If the site grows a buffer, lines on the
    /// stacks that created the buffer come first. Lines on the site's own stack follow, innermost
    /// first.
    fn of_site(&mut self, site: &Site<f64>) -> Vec<Suspect> {
        let mut at = |frame: &u32| {
            let find = || at_frame(self.frames.get(*frame as usize)?, self.diffs);
            self.by_frame.entry(*frame).or_insert_with(find).clone()
        };
        let mut found = Vec::new();
        // The cause of a buffer's growth may be in the code that created the buffer.
        let maker = site.made_at.as_ref().and_then(|line| self.makers.get(line));
        for frame in maker.into_iter().flatten() {
            if let Some(mut suspect) = at(frame).filter(|_| !site.stack.contains(frame)) {
                suspect.closeness = Closeness::Near;
                found.push(suspect);
            }
        }
        found.extend(site.stack.iter().filter_map(at));
        found
    }
}

fn at_frame(frame: &Frame, diffs: &[Diff]) -> Option<Suspect> {
    let place = frame.place().filter(|_| frame.own)?;
    let in_diff = |(age, diff): (usize, &Diff)| {
        let function = frame.short_function();
        let kind = diff.edit_at(&place).map(|edit| edit.kind);
        let (place, name, closeness) = match (kind, diff.changed_constant(&place)) {
            (Some(EditKind::Written), _) => (place.clone(), function, Closeness::NewCall),
            (Some(EditKind::Reworded), _) => (place.clone(), function, Closeness::OldCall),
            (_, Some((constant, declared))) => (declared.clone(), &**constant, Closeness::Near),
            _ => (diff.related_line(&place)?, function, Closeness::Near),
        };
        Some(Suspect {
            line: ChangedLine::at(place, name, diff),
            closeness,
            age,
            depth: 0,
            sites: BTreeSet::new(),
        })
    };
    let found = diffs.iter().enumerate().filter_map(in_diff);
    found.min_by_key(|suspect| suspect.closeness)
}

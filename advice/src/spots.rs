//! Gathers the sites of all scenarios by the call in the source that makes them.

use std::collections::BTreeMap;

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::{Frame, Site};

use crate::marks::Outlines;

/// A file, a line and a column. A call that leads through derived code has no column.
pub(crate) type Position<'a> = (&'a str, u32, Option<u32>);

#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    /// The indexes of its scenario, and of itself in that.
    pub(crate) id: (usize, usize),
    pub(crate) scenario: &'a ScenarioResult,
    pub(crate) site: &'a Site<f64>,
    /// How many of its frames lie inside the call.
    depth: usize,
}

impl<'a> Member<'a> {
    /// The frames that the call led to, innermost first.
    pub(crate) fn callees(self) -> impl Iterator<Item = &'a Frame> {
        self.scenario.stack(self.site).take(self.depth)
    }

    /// The frames that led to the call's own, innermost first.
    pub(crate) fn callers(self) -> impl Iterator<Item = &'a Frame> {
        self.scenario.stack(self.site).skip(self.depth + 1)
    }
}

/// Sites whose type or line is only likely are left out.
pub(crate) fn of<'a>(
    results: &'a Results,
    outlines: &Outlines<'_>,
) -> BTreeMap<Position<'a>, Vec<Member<'a>>> {
    let is_derived = |frame: &Frame| {
        let outline = frame.file.as_deref().and_then(|file| outlines.get(file));
        frame.passes_on
            && outline
                .zip(frame.line)
                .is_some_and(|(outline, line)| outline.is_derived(line))
    };
    let mut spots = BTreeMap::<_, Vec<_>>::new();
    for (outer, scenario) in results.scenarios.iter().enumerate() {
        for (inner, site) in scenario.sites.iter().enumerate() {
            if site.foreign || site.origin.likely_type.is_some() || scenario.error.is_some() {
                continue;
            }
            let mut frames = scenario.stack(site).enumerate();
            let Some((depth, frame)) = frames.find(|(_, frame)| frame.own && !is_derived(frame))
            else {
                continue;
            };
            let (Some(file), Some(line)) = (frame.file.as_deref(), frame.line) else {
                continue;
            };
            let is_direct = !scenario.stack(site).take(depth).any(|frame| frame.own);
            if is_direct && site.column.is_none() {
                continue;
            }
            let member = Member {
                id: (outer, inner),
                scenario,
                site,
                depth,
            };
            spots
                .entry((file, line, site.column.filter(|_| is_direct)))
                .or_default()
                .push(member);
        }
    }
    spots
}

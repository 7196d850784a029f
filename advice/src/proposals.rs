//! Runs the rules over every spot, adds up what each change saves, and writes that into results.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use boxscore_format::results::{Patch, Results};
use boxscore_format::text::{count, number};
use boxscore_format::{Advice, Place};

use crate::edits;
use crate::marks::Outlines;
use crate::rules::{self, Case, Claim, Rewrite};
use crate::spots::{self, Member};
use crate::syntax::{Declarations, Function};

/// A change that keeps behaviour, if it compiles.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its `text` says only what to do, and it has no `diff`.
    pub patch: Patch,
    /// The allocations that it is about, over all scenarios.
    pub allocs: f64,
    /// It is in a test or a benchmark.
    pub in_test: bool,
    /// The text of its file, which its edits are for.
    pub source: Rc<str>,
}

pub(crate) struct Proposal {
    candidate: Candidate,
    /// What each site saves, by its indexes. Empty unless the change is sure enough to advise.
    shares: Vec<((usize, usize), f64)>,
    /// With the effects on bytes and the peak.
    advice: String,
    diff: String,
}

pub(crate) fn find(
    results: &Results,
    outlines: &Outlines<'_>,
    declarations: &Declarations,
) -> Vec<Proposal> {
    let mut functions = HashMap::new();
    // Several spots may lead to one change.
    let mut changes = BTreeMap::<_, (Place, Rewrite, Vec<Member<'_>>)>::new();
    for ((name, line, column), members) in spots::of(results, outlines) {
        let Some((outline, index)) = outlines
            .get(name)
            .and_then(|outline| Some((outline, outline.function_at(line)?)))
        else {
            continue;
        };
        let function = functions
            .entry((name, index))
            .or_insert_with(|| Function::of(outline, index));
        let Some(case) = Case::at(function, declarations, &members, line, column) else {
            continue;
        };
        for rewrite in rules::all(&case) {
            let edits = Vec::from_iter(
                rewrite
                    .edits
                    .iter()
                    .map(|edit| (edit.bytes.start, edit.text.clone())),
            );
            let place = Place {
                file: name.into(),
                line,
            };
            let covered = Vec::from_iter(
                members
                    .iter()
                    .copied()
                    .filter(|member| rewrite.covers(member.site)),
            );
            changes
                .entry((name, edits))
                .or_insert((place, rewrite, Vec::new()))
                .2
                .extend(covered);
        }
    }
    let propose = |(place, rewrite, members): (Place, Rewrite, Vec<Member<'_>>)| {
        let text = &outlines[place.file.as_str()].file.text;
        Proposal::of(place, rewrite, &members, text)
    };
    changes
        .into_values()
        .filter(|(_, _, members)| !members.is_empty())
        .map(propose)
        .collect()
}

impl Proposal {
    fn of(at: Place, mut rewrite: Rewrite, members: &[Member<'_>], source: &Rc<str>) -> Proposal {
        rewrite.edits.sort_by_key(|edit| edit.bytes.start);
        let effect = rewrite.claim.effect(members);
        let mut shares = Vec::from_iter(members.iter().map(|member| member.id).zip(effect.shares));
        shares.retain(|&(_, saves)| saves >= 1.0);
        let lines = lines_of(members, &shares);
        let bytes = count(effect.bytes.round(), "byte");
        let peak = match effect.peak_rise {
            0 if matches!(rewrite.claim, Claim::Roughly) => "leaves the peak about as it is. The text that stays may grow in other steps, which takes back a few".into(),
            0 => "does not raise the peak".into(),
            rise => format!("can raise the peak by {}", count(rise as f64, "byte")),
        };
        let about = if matches!(rewrite.claim, Claim::All) {
            ""
        } else {
            "about "
        };
        let diff = if shares.is_empty() {
            String::new()
        } else {
            edits::diff(source, &edits::apply(source, &rewrite.edits))
        };
        Proposal {
            advice: format!(
                "{}. That saves {about}{bytes}, and {peak}.{lines}",
                rewrite.wording
            ),
            diff,
            shares,
            candidate: Candidate {
                allocs: members.iter().map(|member| member.site.allocs).sum(),
                in_test: members.iter().any(|member| member.site.in_test),
                source: Rc::clone(source),
                patch: Patch {
                    at,
                    kind: rewrite.kind,
                    text: rewrite.wording,
                    edits: rewrite.edits,
                    diff: String::new(),
                },
            },
        }
    }
}

/// Where a saving spans several lines, each one's part.
fn lines_of(members: &[Member<'_>], shares: &[((usize, usize), f64)]) -> String {
    let by_id = HashMap::<_, _>::from_iter(shares.iter().copied());
    let mut lines = BTreeMap::<_, f64>::new();
    for member in members {
        if let Some(saves) = by_id.get(&member.id) {
            *lines.entry(member.site.origin.own_line()).or_default() += saves;
        }
    }
    if lines.len() < 2 {
        return String::new();
    }
    let part = |(place, saves): (Option<Place>, f64)| {
        format!("{} at {}", number(saves), place.unwrap_or_default())
    };
    format!(
        " Its allocations are {}.",
        Vec::from_iter(lines.into_iter().map(part)).join(", ")
    )
}

/// Returns every candidate, the most promising first.
pub(crate) fn record(mut proposals: Vec<Proposal>, results: &mut Results) -> Vec<Candidate> {
    let rank = |proposal: &Proposal| {
        (
            proposal.candidate.allocs as u64,
            !proposal.shares.is_empty(),
        )
    };
    proposals.sort_by_key(|proposal| std::cmp::Reverse(rank(proposal)));
    results.patches.clear();
    for proposal in proposals
        .iter()
        .filter(|proposal| !proposal.shares.is_empty())
    {
        let patch = &proposal.candidate.patch;
        let is_taken = |&((scenario, site), _): &((usize, usize), f64)| {
            results.scenarios[scenario].sites[site].advice.is_some()
        };
        if proposal.shares.iter().any(is_taken) {
            continue;
        }
        for &((scenario, site), saves) in &proposal.shares {
            let site = &mut results.scenarios[scenario].sites[site];
            let mut advice = Advice::default();
            advice.kind = patch.kind;
            advice.saves = saves;
            advice.text = proposal.advice.clone();
            advice.at =
                Some(patch.at.clone()).filter(|at| site.origin.own_line().as_ref() != Some(at));
            site.advice = Some(Box::new(advice));
        }
        results.patches.push(Patch {
            text: proposal.advice.clone(),
            diff: proposal.diff.clone(),
            ..patch.clone()
        });
    }
    Vec::from_iter(proposals.into_iter().map(|proposal| proposal.candidate))
}

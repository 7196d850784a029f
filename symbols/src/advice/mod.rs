//! Works out which allocations are avoidable, from how their blocks lived and grew.
//!
//! Advice is for a [`Family`]: all that one line starts, with its later growth.
//! Where the evidence is missing, there is none. `docs/advice.md` has the rules.

mod boxes;
mod buffers;
mod capacity;
mod evidence;
mod family;

use boxscore_format::{Advice, Frame, Kind, Site};

pub(crate) use evidence::{Context, Evidence};
use family::{Family, Profile, Proposal};

/// Sets each site's `advice` and `made_at`. The sites cover `calls` calls of a scenario.
pub(crate) fn advise(sites: &mut [Site], evidence: &[Evidence], frames: &[Frame], calls: u64) {
    let profile = Profile::new(sites, evidence, frames, calls);
    let made_at = profile.makers_of_growth();
    let families = profile.families();
    let holders = boxes::Holders::among(&families);
    let sizes = capacity::ElementSizes::in_profile(&profile);

    let mut advice = Vec::new();
    for family in &families {
        let proposal = match family.origin().kind {
            Kind::Box | Kind::BoxedClosure | Kind::BoxedFuture => boxes::propose(family, &holders),
            Kind::Rc | Kind::BTree => None,
            _ => buffers::propose(family, &sizes),
        };
        // What saves less than this is a cache that fills now and then.
        let least = calls as f64 / 2.0;
        if let Some(proposal) = proposal.filter(|proposal| proposal.total() >= least) {
            advice.extend(share_out(family, proposal));
        }
    }
    for (index, advice) in advice {
        sites[index].advice = Some(Box::new(advice));
    }
    for (index, place) in made_at {
        sites[index].made_at = Some(Box::new(place));
    }
}

/// The advice of each site that has a share, with the site's index.
fn share_out(family: &Family<'_>, proposal: Proposal<'_>) -> Vec<(usize, Advice)> {
    let mut shares = Vec::new();
    for (member, saves) in family.members.iter().zip(proposal.shares) {
        if saves <= 0.0 {
            continue;
        }
        let origin = &member.site.origin;
        let mut advice = Advice::default();
        advice.kind = proposal.kind;
        advice.saves = saves;
        advice.text = proposal.text.clone();
        if (&origin.file, origin.line) != (&proposal.at.file, proposal.at.line) {
            advice.at = proposal.at.own_line();
        }
        shares.push((member.index, advice));
    }
    shares
}

//! What is to be judged, whatever it is compared with.

use boxscore_format::results::{ScenarioResult, Selection};
use boxscore_reports::gate::{Policy, Status, status_of};

use crate::args::Suites;
use crate::cargo::Project;
use crate::existing::Detail;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub project: &'a Project,
    pub args: &'a Suites,
    pub selection: &'a Selection,
    pub policy: &'a Policy,
    /// Every scenario needs its sites, even if it is unchanged.
    pub needs_sites: bool,
}

impl Setup<'_> {
    pub(super) fn detail(&self) -> Detail {
        if self.needs_sites {
            Detail::Sites
        } else {
            Detail::Counts
        }
    }

    pub(super) fn status(&self, before: &ScenarioResult, after: &ScenarioResult) -> Option<Status> {
        status_of(before, after, self.policy, self.selection.source)
    }

    pub(super) fn has_risen(&self, before: &ScenarioResult, after: &ScenarioResult) -> bool {
        let status = self.status(before, after);
        before.error.is_none() && matches!(status, Some(Status::Worse | Status::Mixed))
    }
}

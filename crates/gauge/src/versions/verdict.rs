//! Compares two versions with `boxscore_judge`. The commands `check` and `bisect` both use this.

use anyhow::Result;
use boxscore_format::results::Results;
use boxscore_judge::{Gauge, Judged, Question, Request, Version};
use boxscore_replica::Tree;
use boxscore_reports::review::Diff;

use super::measuring::CopyGauge;
use super::sides::{Sides, Versions};

impl Versions<'_> {
    /// Judges the change from `base` to `work`, or to the working tree if `work` is `None`. `name`
    /// is what the user calls the base. With `needs_sites`, even an unchanged scenario gets its
    /// sites. Returns the verdict, and what the change did to the product's source.
    pub fn judge(
        &self,
        base: Tree,
        work: Option<Tree>,
        name: &str,
        needs_sites: bool,
    ) -> Result<(Judged, Diff)> {
        let sides = Sides::new(self, base, work)?;
        let change = sides.change();
        let question = Question {
            source: self.selection.source,
            change: &change,
            policy: self.policy,
            against: name,
            needs_sites,
        };
        let files = change.statements.keys().map(String::as_str).collect();
        let gauge = &mut CopyGauge::new(&sides, name, files);
        Ok((boxscore_judge::judge(gauge, &question)?, change.diff))
    }

    /// Runs the scenarios of one version once. `name` is what the user calls that version.
    pub fn first_look(&self, tree: Tree, name: &str) -> Result<Results> {
        let sides = Sides::new(self, tree.clone(), Some(tree))?;
        let mut gauge = CopyGauge::new(&sides, name, Vec::new());
        Ok(gauge.measure(&Request::first_look(Version::OLD))?.results)
    }
}

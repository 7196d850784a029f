//! A scenario as the author of one of its dependencies would see it.

use super::scenario::ScenarioResult;
use crate::Frame;

impl ScenarioResult {
    /// Keeps only the sites that have the crate `name` on their stacks, and gives each the
    /// innermost line of that crate in place of the user's own.
    pub fn look_into_crate(&mut self, name: &str) {
        let frames = &self.frames;
        self.sites.retain_mut(|site| {
            let mut stack = site.stack.iter().filter_map(|&at| frames.get(at as usize));
            let Some(frame) = stack.find(|frame| is_in_crate(frame, name)) else {
                return false;
            };
            site.origin.file.clone_from(&frame.file);
            site.origin.line = frame.line;
            site.origin.function = Some(frame.short_function().into());
            true
        });
        self.timeline = None;
    }
}

/// A dependency's files start with its folder, such as `serde_json-1.0.145/`.
fn is_in_crate(frame: &Frame, name: &str) -> bool {
    let Some((folder, _)) = frame.file.as_deref().and_then(|file| file.split_once('/')) else {
        return false;
    };
    let [folder, name] = [folder, name].map(|text| text.replace('_', "-"));
    let is_version = |rest: &str| {
        let major = rest.strip_prefix('-').and_then(|rest| rest.split_once('.'));
        major.is_some_and(|(major, _)| major.parse::<u64>().is_ok())
    };
    let rest = folder.strip_prefix(&name);
    rest.is_some_and(|rest| rest.is_empty() || is_version(rest))
}

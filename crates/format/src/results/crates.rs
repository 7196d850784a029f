//! Attributes a scenario's allocations to the lines of one dependency, for `show --crate`.

use super::scenario::ScenarioResult;

impl ScenarioResult {
    /// Keeps only the sites that have the crate `name` on their stacks. Each site's origin moves
    /// from the user's own line to the innermost line of that crate on its stack.
    pub fn look_into_crate(&mut self, name: &str) {
        // Cargo takes `-` and `_` in a package's name as the same.
        let is_wanted = |package: &str| package.replace('_', "-") == name.replace('_', "-");
        let frames = &self.frames;
        self.sites.retain_mut(|site| {
            let mut stack = site.stack.iter().filter_map(|&at| frames.get(at as usize));
            let Some(frame) = stack.find(|frame| frame.package().is_some_and(is_wanted)) else {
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

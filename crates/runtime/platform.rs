//! The platforms that the runtime treats apart. Its build script and `cargo boxscore` share this.

/// Each name, and whether it holds. `cfg` gives the value of one of rustc's own, with commas
/// between several.
pub fn names(cfg: impl Fn(&str) -> Option<String>) -> [(&'static str, bool); 9] {
    let has = |name: &str, wanted: &str| {
        cfg(name).is_some_and(|values| values.split(',').any(|value| value == wanted))
    };
    let is_on = |system: &str| has("target_os", system);
    let is_arm = has("target_arch", "aarch64");
    let is_served = (is_arm || has("target_arch", "x86_64")) && has("target_pointer_width", "64");
    let is_glibc = is_served && is_on("linux") && has("target_env", "gnu");
    let intercepts = ["address", "leak", "memory", "thread"]
        .iter()
        .any(|sanitizer| has("sanitize", sanitizer));
    let is_known = is_served && (is_on("linux") || is_on("macos") || is_on("windows"));
    let is_static = is_served && is_on("linux") && has("target_feature", "crt-static");
    // The last is for trying the way of the other two on Linux, with `-Cforce-frame-pointers`.
    let has_frame_records =
        is_on("macos") || (is_on("windows") && is_arm) || cfg("boxscore_frame_records").is_some();
    // The copy that `cargo boxscore` links in records a whole process, whoever starts its threads.
    let is_library = cfg("boxscore_recorder").is_none();
    [
        (
            "linux64",
            is_on("linux") && has("target_pointer_width", "64"),
        ),
        ("glibc", is_glibc),
        ("tuned", is_known && cfg("sanitize").is_none()),
        ("frame_records", has_frame_records),
        ("sanitized", is_glibc && intercepts),
        (
            "redirects",
            is_library && (is_glibc || (is_served && is_on("windows"))),
        ),
        // No table of imports leads to `pthread_create` here, so the runtime defines that name.
        (
            "defines_spawn",
            is_library && (is_static || is_on("macos") || (is_glibc && intercepts)),
        ),
        (
            "follows_threads",
            is_library && (is_static || is_glibc || (is_known && !is_on("linux"))),
        ),
        (
            "sees_waits",
            is_library && (is_glibc || (is_known && !is_on("linux"))),
        ),
    ]
}

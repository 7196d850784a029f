//! The runtime's own `cfg` names for platforms. Its build script and `cargo boxscore` both use
//! this.

/// Each of the runtime's `cfg` names, and whether it is set for the target. `cfg` looks up one of
/// rustc's settings, such as `target_os`, and joins several values with commas.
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
    // `boxscore_frame_records` is for testing frame-pointer unwinding on Linux. It needs
    // `-Cforce-frame-pointers`.
    let has_frame_records =
        is_on("macos") || (is_on("windows") && is_arm) || cfg("boxscore_frame_records").is_some();
    // `cargo boxscore` sets this for its recorder, which records all threads and so follows none.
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
        // These builds cannot redirect `pthread_create`, so the runtime defines that symbol.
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

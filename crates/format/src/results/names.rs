//! What a scenario may be called.

use std::collections::HashSet;

/// The maximum length in bytes of the name of a scenario, a function or a file.
pub const LONGEST_NAME: usize = 64 << 10;

/// Says what is wrong with a scenario's name, if anything is.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.len() > LONGEST_NAME {
        let start = String::from_iter(name.chars().take(40));
        return Err(format!(
            "the scenario name that starts {start:?} is longer than {LONGEST_NAME} bytes; shorten it"
        ));
    }
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(format!(
            "the scenario name {name:?} is empty or has a control character; rename it"
        ));
    }
    Ok(())
}

/// Fails if two scenarios have the same name.
pub fn check_unique<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(format!(
            "two scenarios are named {name:?}; rename one of them"
        )),
        None => Ok(()),
    }
}
